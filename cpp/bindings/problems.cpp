#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "bindings/common.hpp"
#include "problems/function.hpp"

namespace evogauge::bindings {
namespace {

using problems::ComponentDefinition;
using problems::Function;

// A function with the state of its noise.
class Evaluator {
public:
    Evaluator(std::shared_ptr<Function> function, std::uint64_t seed, std::uint64_t evaluations)
        : function_(std::move(function)), seed_(seed), evaluations_(evaluations) {}

    std::uint64_t evaluations() const { return evaluations_; }

    // The error, if `x` is one finite point as a float64 array, or a list or tuple of floats. It
    // takes less time than releasing the GIL would.
    std::optional<double> evaluate_point(py::handle x) {
        const std::size_t dim = function_->dim();
        double copy[problems::max_dim];
        const double* values = copy;
        if (PyList_CheckExact(x.ptr()) || PyTuple_CheckExact(x.ptr())) {
            if (static_cast<std::size_t>(PySequence_Fast_GET_SIZE(x.ptr())) != dim) return {};
            for (std::size_t index = 0; index < dim; ++index) {
                PyObject* item = PySequence_Fast_GET_ITEM(x.ptr(), index);
                if (!PyFloat_Check(item)) return {};
                copy[index] = PyFloat_AS_DOUBLE(item);
            }
        } else {
            if (!is_plain_array(x)) return {};
            const auto array = py::reinterpret_borrow<Array>(x);
            if (array.ndim() != 1 || static_cast<std::size_t>(array.shape(0)) != dim) return {};
            values = array.data();
        }
        if (!problems::are_finite(values, dim)) return {};
        double error = 0;
        function_->compute_errors(values, dim, 1, {seed_, evaluations_++}, &error);
        return error;
    }

    // The errors plus `bias`, if all the points are finite.
    std::optional<Array> evaluate_rows(const Array& array, double bias, const py::tuple& options) {
        const Points points = as_points(array, function_->dim());
        Array values(static_cast<py::ssize_t>(points.size));
        double* results = values.mutable_data();
        const problems::Noise noise{seed_, evaluations_.fetch_add(points.size)};
        const bool is_finite = run_without_gil(options, [&](Worker& worker) {
            return problems::evaluate_rows(*function_, points, noise, bias, results, worker);
        });
        return is_finite ? std::optional(values) : std::nullopt;
    }

private:
    std::shared_ptr<Function> function_;
    std::uint64_t seed_;
    std::atomic<std::uint64_t> evaluations_;
};

// Evaluator::evaluate_point as a plain built-in function: pybind11's dispatch would double a call's
// time.
py::object make_point_function(const std::shared_ptr<Evaluator>& evaluator) {
    using Owner = std::shared_ptr<Evaluator>;
    static PyMethodDef method = {
        "evaluate_point",
        [](PyObject* capsule, PyObject* x) {
            const Owner& owner = *static_cast<Owner*>(PyCapsule_GetPointer(capsule, nullptr));
            const std::optional<double> error = owner->evaluate_point(x);
            return error ? PyFloat_FromDouble(*error) : Py_NewRef(Py_None);
        },
        METH_O, nullptr};
    const py::capsule capsule(new Owner(evaluator),
                              [](void* owner) { delete static_cast<Owner*>(owner); });
    PyObject* function = PyCFunction_New(&method, capsule.ptr());
    if (function == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(function);
}

std::vector<double> to_vector(const Array& array) {
    return {array.data(), array.data() + array.size()};
}

// The flat index of the first value that is not within its (low, high) pair, or -1. The pairs
// repeat cyclically.
py::ssize_t find_first_out_of_bounds(const Array& array, const Array& bounds) {
    const Points pairs = as_points(bounds, 2);
    if (pairs.size == 0) throw std::invalid_argument("bounds is empty");
    const double* values = array.data();
    const py::ssize_t size = array.size();
    std::size_t pair = 0;
    for (py::ssize_t index = 0; index < size; ++index) {
        const bool is_within = pairs[pair][0] <= values[index] && values[index] <= pairs[pair][1];
        if (!is_within) return index;
        if (++pair == pairs.size) pair = 0;
    }
    return -1;
}

ComponentDefinition make_component(decltype(ComponentDefinition::blocks) blocks, const Array& shift,
                                   double input_scale, const Array& matrix, double output_scale,
                                   double noise, double bias, double sigma) {
    return {std::move(blocks),
            to_vector(shift),
            input_scale,
            to_vector(matrix),
            output_scale,
            noise,
            bias,
            sigma};
}

std::shared_ptr<Function> make_shared_function(std::vector<ComponentDefinition> components,
                                               bool suppress_weights, double noise,
                                               bool is_noncontinuous) {
    using enum problems::Weighting;
    const auto weighting = suppress_weights ? suppressed : inverse_distance;
    return problems::make_function({std::move(components), weighting, noise, is_noncontinuous});
}

const SubmoduleRegistration problems_registration("problems", [](py::module_& module) {
    module.def("find_first_out_of_bounds", &find_first_out_of_bounds);
    py::class_<ComponentDefinition>(module, "Component", py::module_local())
        .def(py::init(&make_component), py::arg("blocks"), py::arg("shift"), py::arg("input_scale"),
             py::arg("matrix"), py::arg("output_scale") = 1.0, py::arg("noise") = 0.0,
             py::arg("bias") = 0.0, py::arg("sigma") = 1.0);
    py::class_<Function, std::shared_ptr<Function>>(module, "Function", py::module_local())
        .def(py::init(&make_shared_function), py::arg("components"),
             py::arg("suppress_weights") = false, py::arg("noise") = 0.0,
             py::arg("is_noncontinuous") = false);
    py::class_<Evaluator, std::shared_ptr<Evaluator>>(module, "Evaluator", py::module_local())
        .def(py::init<std::shared_ptr<Function>, std::uint64_t, std::uint64_t>(),
             py::arg("function").none(false), py::arg("seed"), py::arg("evaluations"))
        .def_property_readonly("evaluations", &Evaluator::evaluations)
        .def("make_point_function", &make_point_function)
        .def("evaluate_rows", &Evaluator::evaluate_rows);
});

}  // namespace
}  // namespace evogauge::bindings
