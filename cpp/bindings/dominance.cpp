#include "dominance/dominance.hpp"

#include <algorithm>
#include <cstring>

#include "bindings/common.hpp"

namespace evogauge::bindings {
namespace {

py::array_t<bool> is_nondominated(const Array& array, bool keep_copies, const py::tuple& options) {
    const Points points = as_points(array);
    const auto mask = run_without_gil(options, [&](Worker& worker) {
        return find_nondominated(
            points, keep_copies ? Duplicates::keep_all : Duplicates::keep_first, worker, 1);
    });
    py::array_t<bool> flags(static_cast<py::ssize_t>(mask.size()));
    if (!mask.empty()) std::memcpy(flags.mutable_data(), mask.data(), mask.size());
    return flags;
}

ArrayOf<std::int64_t> compute_ranks(const Array& array, const py::tuple& options) {
    const Points points = as_points(array);
    return to_array(run_without_gil(
        options, [&](Worker& worker) { return compute_pareto_ranks(points, worker); }));
}

std::ptrdiff_t count_covered(const Array& target_array, const Array& point_array, bool is_strict,
                             const py::tuple& options) {
    const Points targets = as_points(target_array), points = as_points(point_array, targets.dim);
    return run_without_gil(options, [&](Worker& worker) {
        return std::ranges::count(find_covered(targets, points, is_strict, worker, 1), 1);
    });
}

const SubmoduleRegistration dominance_registration("dominance", [](py::module_& module) {
    module.def("is_nondominated", &is_nondominated);
    module.def("compute_ranks", &compute_ranks);
    module.def("count_covered", &count_covered);
});

}  // namespace
}  // namespace evogauge::bindings
