// What every binding file shares: its registration, array views, and running without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::bindings {

// Whether `object` is a C-contiguous float64 numpy.ndarray, and no subclass: a masked array's
// buffer is not its value.
bool is_plain_array(pybind11::handle object);

}  // namespace evogauge::bindings

// A custom type caster, pybind11's documented extension point. The default one allocates an empty
// array and converts every argument, which is much of the cost of a small call.
template <>
struct pybind11::detail::type_caster<
    pybind11::array_t<double, pybind11::array::c_style | pybind11::array::forcecast>> {
    using Type = array_t<double, array::c_style | array::forcecast>;

    type_caster() : value(reinterpret_steal<Type>(handle())) {}

    bool load(handle source, bool) {
        value = evogauge::bindings::is_plain_array(source) ? reinterpret_borrow<Type>(source)
                                                           : Type::ensure(source);
        return static_cast<bool>(value);
    }
    static handle cast(const handle& source, return_value_policy, handle) {
        return source.inc_ref();
    }

    PYBIND11_TYPE_CASTER(Type, const_name("numpy.ndarray"));
};

namespace evogauge::bindings {

namespace py = pybind11;

// A static SubmoduleRegistration adds the submodule `evogauge._core.<name>`. Classes must be
// py::module_local(), since several levels can be loaded at once.
struct SubmoduleRegistration {
    SubmoduleRegistration(const char* name, void (*define)(py::module_&));
};

template <class T>
using ArrayOf = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Array = ArrayOf<double>;

// These check sizes, so that no call reads out of bounds. Python validates users' input first.
Points as_points(const Array& array);
Points as_points(const Array& array, std::size_t dim);
std::span<const double> as_vector(const Array& array, std::size_t size);

template <class T, class Allocator>
ArrayOf<T> to_array(const std::vector<T, Allocator>& values) {
    return ArrayOf<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

template <class T, class Allocator>
ArrayOf<T> to_rows(const std::vector<T, Allocator>& values, std::size_t dim) {
    return ArrayOf<T>({values.size() / dim, dim}, values.data());
}

// Connects an ExecutionContext to Ctrl-C, and to the timeout and progress of `ExecutionOptions`.
class PythonMonitor final : public Monitor {
public:
    explicit PythonMonitor(const py::tuple& options);
    PythonMonitor(const PythonMonitor&) = delete;
    PythonMonitor& operator=(const PythonMonitor&) = delete;

    ExecutionContext& get_context() { return context_; }
    // Not a destructor: it runs Python code, which raises the exception of a pending signal.
    void close();

private:
    void report_progress(double fraction_done, double elapsed_seconds) override;
    std::size_t get_default_thread_count() override;

    py::tuple options_;
    py::object progress_monitor_;
    ExecutionContext context_;
};

// Calls function(Worker&) and returns its result.
template <class Function>
auto run_monitored(const py::tuple& options, Function&& function) {
    PythonMonitor monitor(options);
    try {
        Worker worker(monitor.get_context());
        if constexpr (std::is_void_v<decltype(function(worker))>) {
            function(worker);
            monitor.close();
        } else {
            auto result = function(worker);
            monitor.close();
            return result;
        }
    } catch (...) {
        monitor.close();
        throw;
    }
}

// The same, without the GIL.
template <class Function>
auto run_without_gil(const py::tuple& options, Function&& function) {
    return run_monitored(options, [&](Worker& worker) {
        const py::gil_scoped_release release;
        return function(worker);
    });
}

}  // namespace evogauge::bindings
