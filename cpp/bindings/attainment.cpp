#include "attainment/attainment.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <stdexcept>

#include "bindings/common.hpp"

namespace evogauge::bindings {
namespace {

std::vector<Points> as_runs(const std::vector<Array>& arrays) {
    if (arrays.empty()) throw std::invalid_argument("runs is empty");
    std::vector<Points> runs;
    runs.reserve(arrays.size());
    for (const Array& array : arrays) runs.push_back(as_points(array, as_points(arrays[0]).dim));
    return runs;
}

void check_surface_objectives(std::size_t dim) {
    if (dim != 2 && dim != 3) throw std::invalid_argument("expected 2 or 3 objectives");
}

// Transfers `values` to NumPy without a copy, which for hundreds of megabytes would delay Ctrl-C.
Array move_to_array(Buffer<double>&& values, const std::vector<std::size_t>& shape) {
    auto buffer = std::make_unique<Buffer<double>>(std::move(values));
    const py::capsule owner(buffer.get(),
                            [](void* buffer) { delete static_cast<Buffer<double>*>(buffer); });
    return Array(shape, buffer.release()->data(), owner);
}

py::list compute_surfaces(const std::vector<Array>& arrays, const std::vector<std::size_t>& levels,
                          const py::tuple& options) {
    const auto runs = as_runs(arrays);
    const std::size_t dim = runs[0].dim;
    check_surface_objectives(dim);
    if (std::ranges::adjacent_find(levels, std::greater_equal()) != levels.end() ||
        (!levels.empty() && (levels.front() == 0 || levels.back() > runs.size()))) {
        throw std::invalid_argument("levels must ascend from 1 to at most the run count");
    }
    auto surfaces = run_without_gil(
        options, [&](Worker& worker) { return compute_attainment_surfaces(runs, levels, worker); });
    py::list surface_arrays;
    for (auto& surface : surfaces) {
        const std::size_t size = surface.size() / dim;
        surface_arrays.append(move_to_array(std::move(surface), {size, dim}));
    }
    return surface_arrays;
}

ArrayOf<std::int64_t> count_runs(const std::vector<Array>& arrays, const Array& target_array,
                                 const py::tuple& options) {
    const auto runs = as_runs(arrays);
    const Points targets = as_points(target_array, runs[0].dim);
    ArrayOf<std::int64_t> counts(static_cast<py::ssize_t>(targets.size));
    std::int64_t* out = counts.mutable_data();
    run_without_gil(options,
                    [&](Worker& worker) { count_attaining_runs(runs, targets, out, worker); });
    return counts;
}

py::tuple compare_groups(const std::vector<Array>& arrays, const std::optional<Array>& target_array,
                         std::size_t first_size, std::size_t split_count, bool is_exhaustive,
                         std::uint64_t seed, const py::tuple& options) {
    const auto runs = as_runs(arrays);
    const std::size_t dim = runs[0].dim;
    if (first_size == 0 || first_size >= runs.size() || runs.size() > max_compared_runs) {
        throw std::invalid_argument("first_size or the run count is out of range");
    }
    std::optional<Points> targets;
    if (target_array) {
        targets = as_points(*target_array, dim);
    } else {
        check_surface_objectives(dim);
    }
    AttainmentComparison result = run_without_gil(options, [&](Worker& worker) {
        return compare_attainment(runs, targets, {first_size, split_count, is_exhaustive, seed},
                                  worker);
    });
    const std::size_t size = result.differences.size();
    return py::make_tuple(move_to_array(std::move(result.points), {size, dim}),
                          move_to_array(std::move(result.differences), {size}),
                          result.extreme_split_count);
}

const SubmoduleRegistration attainment_registration("attainment", [](py::module_& module) {
    module.def("compute_surfaces", &compute_surfaces);
    module.def("count_attaining_runs", &count_runs);
    module.def("compare_groups", &compare_groups);
    module.attr("MAX_RUNS") = max_compared_runs;
});

}  // namespace
}  // namespace evogauge::bindings
