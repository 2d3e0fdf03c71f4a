#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "bindings/common.hpp"
#include "hypervolume/inside.hpp"
#include "support/range.hpp"

namespace evogauge::bindings {
namespace {

auto& get_registrations() {
    static std::vector<std::pair<const char*, void (*)(py::module_&)>> registrations;
    return registrations;
}

// Set on import. NumPy's types and built-in dtypes are static, so they stay valid.
py::handle ndarray_type, float64_dtype;

py::module_ import_options() { return py::module_::import("evogauge._base.options"); }

std::ptrdiff_t find_first_value_outside(const Array& array, double low, double high) {
    return find_first_outside({array.data(), static_cast<std::size_t>(array.size())}, low, high);
}

std::ptrdiff_t find_first_nan(const Array& array) {
    return find_first_value_outside(array, -HUGE_VAL, HUGE_VAL);
}

// Whether all are contiguous 2-D float64 arrays with the same column count and without NaN.
bool are_valid_sets(const py::list& sets, py::ssize_t max_column_count) {
    py::ssize_t column_count = 0;
    for (const py::handle set : sets) {
        if (!is_plain_array(set)) return false;
        const auto array = py::reinterpret_borrow<Array>(set);
        if (array.ndim() != 2 || find_first_nan(array) >= 0) return false;
        if (column_count == 0) column_count = array.shape(1);
        if (column_count == 0 || column_count > max_column_count) return false;
        if (array.shape(1) != column_count) return false;
    }
    return true;
}

bool is_plain_sequence(PyObject* object) {
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

// Returns false unless `row` is a plain list or tuple of `size` floats and integers.
bool copy_numbers(PyObject* row, py::ssize_t size, double* out) {
    if (!is_plain_sequence(row) || PySequence_Fast_GET_SIZE(row) != size) return false;
    PyObject** items = PySequence_Fast_ITEMS(row);
    for (py::ssize_t index = 0; index < size; ++index) {
        if (PyFloat_Check(items[index])) {
            out[index] = PyFloat_AS_DOUBLE(items[index]);
            continue;
        }
        if (!PyLong_CheckExact(items[index])) return false;
        int overflow = 0;
        out[index] = static_cast<double>(PyLong_AsLongLongAndOverflow(items[index], &overflow));
        if (overflow != 0) return false;
    }
    return true;
}

// Converts a list of numbers, or of rows of numbers, several times faster than NumPy, which first
// infers a shape and a type. Returns None for anything else.
py::object try_convert_list(py::handle values) {
    PyObject* list = values.ptr();
    if (!is_plain_sequence(list) || PySequence_Fast_GET_SIZE(list) == 0) return py::none();
    const py::ssize_t size = PySequence_Fast_GET_SIZE(list);
    PyObject* first_row = PySequence_Fast_GET_ITEM(list, 0);
    if (!is_plain_sequence(first_row)) {
        Array array(size);
        return copy_numbers(list, size, array.mutable_data()) ? py::object(array) : py::none();
    }
    const py::ssize_t column_count = PySequence_Fast_GET_SIZE(first_row);
    Array array({size, column_count});
    double* out = array.mutable_data();
    for (py::ssize_t row = 0; row < size; ++row, out += column_count) {
        if (!copy_numbers(PySequence_Fast_GET_ITEM(list, row), column_count, out))
            return py::none();
    }
    return array;
}

py::array_t<bool> mark_rows_below(const Array& array, const Array& limit_array) {
    const Points points = as_points(array);
    const double* limits = as_vector(limit_array, points.dim).data();
    py::array_t<bool> mask(static_cast<py::ssize_t>(points.size));
    bool* flags = mask.mutable_data();
    for (std::size_t row = 0; row < points.size; ++row)
        flags[row] = hypervolume::is_inside(points[row], limits, points.dim);
    return mask;
}

py::ssize_t find_first_row_below(const Array& array, const Array& limit_array) {
    const Points points = as_points(array);
    const double* limits = as_vector(limit_array, points.dim).data();
    for (std::size_t row = 0; row < points.size; ++row) {
        if (hypervolume::is_inside(points[row], limits, points.dim)) return py::ssize_t(row);
    }
    return -1;
}

const SubmoduleRegistration module_registration("support", [](py::module_& module) {
    ndarray_type = py::type::handle_of(py::array());
    float64_dtype = py::dtype::of<double>().release();
    module.def("are_valid_sets", &are_valid_sets);
    module.def("try_convert_list", &try_convert_list);
    module.def("mark_rows_below", &mark_rows_below);
    module.def("find_first_row_below", &find_first_row_below);
    module.def("find_first_nan", &find_first_nan);
    module.def("find_first_outside", &find_first_value_outside);
});

}  // namespace

bool is_plain_array(py::handle object) {
    if (!py::type::handle_of(object).is(ndarray_type)) return false;
    const auto array = py::reinterpret_borrow<py::array>(object);
    // An unpickled array has an equal dtype that is another object.
    return array.dtype().is(float64_dtype) ? (array.flags() & py::array::c_style) != 0
                                           : py::isinstance<Array>(object);
}

SubmoduleRegistration::SubmoduleRegistration(const char* name, void (*define)(py::module_&)) {
    get_registrations().emplace_back(name, define);
}

Points as_points(const Array& array) {
    if (array.ndim() != 2 || array.shape(1) == 0) {
        throw std::invalid_argument("expected rows of at least one objective");
    }
    return {array.data(), static_cast<std::size_t>(array.shape(0)),
            static_cast<std::size_t>(array.shape(1))};
}

Points as_points(const Array& array, std::size_t dim) {
    const Points points = as_points(array);
    if (points.dim != dim) throw std::invalid_argument("the numbers of objectives differ");
    return points;
}

std::span<const double> as_vector(const Array& array, std::size_t size) {
    if (static_cast<std::size_t>(array.size()) != size) {
        throw std::invalid_argument("a vector has the wrong length");
    }
    return {array.data(), size};
}

PythonMonitor::PythonMonitor(const py::tuple& options)
    : options_(options), context_(options[0].cast<std::size_t>(), this) {}

void PythonMonitor::close() {
    if (progress_monitor_) std::exchange(progress_monitor_, {}).attr("close")();
}

void PythonMonitor::report_progress(double fraction_done, double elapsed_seconds) {
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress_monitor_) progress_monitor_ = import_options().attr("ProgressMonitor")(options_);
    progress_monitor_.attr("update")(fraction_done, elapsed_seconds);
}

std::size_t PythonMonitor::get_default_thread_count() {
    const py::gil_scoped_acquire acquire;
    return import_options().attr("get_default_thread_count")().cast<std::size_t>();
}

}  // namespace evogauge::bindings

PYBIND11_MODULE(native, module) {
#ifdef __GLIBC__
    // glibc returns free memory to the system beyond twice the largest block that was freed so far.
    // Without one of this size, a repeated call on a few thousand points spends up to half its
    // time on page faults.
    void* volatile block = std::malloc(std::size_t{8} << 20);
    std::free(block);
#endif
    pybind11::dict submodules;
    for (const auto& [name, define] : evogauge::bindings::get_registrations()) {
        auto submodule = module.def_submodule(name);
        define(submodule);
        submodules[name] = submodule;
    }
    module.attr("topics") = submodules;
}
