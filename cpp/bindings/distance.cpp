#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "bindings/common.hpp"
#include "distance/minimax.hpp"
#include "distance/nearest.hpp"
#include "distance/spread.hpp"

namespace evogauge::bindings {
namespace {

// Calls reduce(distances). `side` is 1 to count only where the point is greater, -1 only where it
// is less, and 0 for both.
template <class Reduce>
auto reduce_distances(const Array& query_array, const Array& point_array, int side, double norm,
                      const py::tuple& options, Reduce reduce) {
    const Points queries = as_points(query_array), points = as_points(point_array, queries.dim);
    const DifferenceMode mode = side == 0  ? DifferenceMode::both
                                : side > 0 ? DifferenceMode::above
                                           : DifferenceMode::below;
    return run_without_gil(options, [&](Worker& worker) {
        return reduce(compute_nearest_distances(queries, points, mode, norm, 1, worker));
    });
}

Array compute_distances(const Array& queries, const Array& points, const py::tuple& options) {
    return to_array(
        reduce_distances(queries, points, 0, 2, options, [](auto distances) { return distances; }));
}

double compute_mean_distance(const Array& queries, const Array& points, int side, double norm,
                             double power, const py::tuple& options) {
    return reduce_distances(queries, points, side, norm, options, [&](const auto& distances) {
        return compute_power_mean(distances, power);
    });
}

double compute_averaged_hausdorff(const Array& point_array, const Array& reference_array,
                                  double power, const py::tuple& options) {
    const Points points = as_points(point_array),
                 reference = as_points(reference_array, points.dim);
    return run_without_gil(options, [&](Worker& worker) {
        const auto compute_mean = [&](Points queries, Points targets) {
            return compute_power_mean(
                compute_nearest_distances(queries, targets, DifferenceMode::both, 2, 0.5, worker),
                power);
        };
        // Without points the first mean is infinite, and std::max prefers it to the second's NaN.
        return std::max(compute_mean(reference, points), compute_mean(points, reference));
    });
}

Points require_points(Points points) {
    if (points.size == 0) throw std::invalid_argument("a set is empty");
    return points;
}

Array find_extremes(const Array& array, bool is_maximum) {
    const Points points = require_points(as_points(array));
    return to_rows(find_extreme_points(points, is_maximum), points.dim);
}

std::tuple<double, double, double> measure_consecutive_gaps(const Array& point_array,
                                                            const Array& reference_array,
                                                            const py::tuple& options) {
    const Points points = require_points(as_points(point_array, 2));
    const Points reference = require_points(as_points(reference_array, 2));
    const ConsecutiveGaps result = run_without_gil(options, [&](Worker& worker) {
        return compute_consecutive_gaps(points, reference, worker);
    });
    return {result.end_distance, result.gaps.mean, result.gaps.mean_absolute};
}

std::tuple<double, double, double> compute_neighbor_dispersion(const Array& array, double norm,
                                                               const py::tuple& options) {
    const Points points = as_points(array);
    const Dispersion result = run_without_gil(options, [&](Worker& worker) {
        return compute_dispersion(compute_neighbor_distances(points, norm, worker));
    });
    return {result.mean, result.mean_absolute, result.root_mean_square};
}

template <double (*indicator)(Points, Points, Worker&)>
double compute_indicator(const Array& first_array, const Array& second_array,
                         const py::tuple& options) {
    const Points first = as_points(first_array), second = as_points(second_array, first.dim);
    return run_without_gil(options,
                           [&](Worker& worker) { return indicator(first, second, worker); });
}

double integrate_r2(const Array& array, const py::tuple& options) {
    const Points points = as_points(array, 2);
    return run_without_gil(options,
                           [&](Worker& worker) { return compute_exact_r2(points, worker); });
}

double measure_sparsity(const Array& array, const py::tuple& options) {
    const Points points = require_points(as_points(array));
    return run_without_gil(options,
                           [&](Worker& worker) { return compute_sparsity(points, worker); });
}

Array minimize_linear_losses(const Array& point_array, const Array& weight_array,
                             const py::tuple& options) {
    const Points points = as_points(point_array), weights = as_points(weight_array, points.dim);
    return to_array(run_without_gil(
        options, [&](Worker& worker) { return compute_linear_losses(points, weights, worker); }));
}

const SubmoduleRegistration distance_registration("distance", [](py::module_& module) {
    module.def("compute_distances", &compute_distances);
    module.def("compute_mean_distance", &compute_mean_distance);
    module.def("compute_averaged_hausdorff", &compute_averaged_hausdorff);
    module.def("find_extremes", &find_extremes);
    module.def("compute_consecutive_gaps", &measure_consecutive_gaps);
    module.def("compute_neighbor_dispersion", &compute_neighbor_dispersion);
    module.def("compute_additive_epsilon", &compute_indicator<compute_additive_epsilon>);
    module.def("compute_multiplicative_epsilon",
               &compute_indicator<compute_multiplicative_epsilon>);
    module.def("compute_weighted_r2", &compute_indicator<compute_weighted_r2>);
    module.def("compute_sparsity", &measure_sparsity);
    module.def("compute_linear_losses", &minimize_linear_losses);
    module.def("compute_exact_r2", &integrate_r2);
});

}  // namespace
}  // namespace evogauge::bindings
