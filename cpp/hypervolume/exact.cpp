// The entry points of the exact hypervolume, for input of any magnitude.
#include "hypervolume/exact.hpp"

#include <algorithm>
#include <cmath>

#include "hypervolume/dispatch.hpp"
#include "hypervolume/median_split.hpp"
#include "hypervolume/scaled_front.hpp"
#include "hypervolume/unscalable_front.hpp"

namespace evogauge::hypervolume {
namespace {

Volume compute_unscalable_volume(Points points, const double* ref, RecursionNode root,
                                 FunctionRef<void(int)> set_exponent) {
    const UnscalableFront front(points, ref, *root.worker);
    set_exponent(front.get_exponent());
    const auto get_cost = [&](std::size_t point) { return estimate_cost(point, points.dim); };
    const auto solve_child = [&](std::size_t point, RecursionNode child) {
        const double box_volume = front.get_box_volume(point);
        return child.to_fixed_point(box_volume) +
               compute_volume(front.clip_preceding_rows(point, *child.worker),
                              child.scale_weight(-box_volume));
    };
    return {root.fork(front.get_size(), get_cost, solve_child), front.get_exponent()};
}

}  // namespace

Volume traverse_hypervolume(Points points, const double* ref, RecursionNode root,
                            FunctionRef<void(int)> set_exponent) {
    using Status = ScaledFront::Status;
    const ScaledFront front = scale_front(points, ref, *root.worker);
    if (front.status == Status::unscalable) {
        return compute_unscalable_volume(points, ref, root, set_exponent);
    }
    if (front.status != Status::scaled) {
        root.solve_leaf([] { return 0.0; });
        return {.is_infinite = front.status == Status::infinite,
                .has_nan = front.status == Status::has_nan};
    }
    const double scale = front.get_fixed_point_scale();
    const int exponent = front.exponent - std::ilogb(scale);
    set_exponent(exponent);
    return {compute_volume(front.offsets, root.scale_weight(scale)), exponent};
}

Volume compute_hypervolume(Points points, const double* ref, Worker& worker,
                           double progress_fraction) {
    return traverse_hypervolume(points, ref, {&worker, 1, progress_fraction / position_count},
                                [](int) {});
}

double estimate_seconds(Points points) {
    // The model is fitted to ranked fronts, and lacks the median splits of larger ones.
    const double split_cost = points.dim > 3 ? 500 * static_cast<double>(points.size) : 0;
    return 1e-9 * std::max(estimate_cost(points.size, points.dim), split_cost);
}

std::vector<Volume> compute_hypervolumes(std::span<const Points> sets, const double* ref,
                                         Worker& worker) {
    double total_cost = 0;
    for (const Points& points : sets) total_cost += estimate_cost(points.size, points.dim);
    std::vector<Volume> volumes(sets.size());
    const auto task = [&](std::size_t index, Worker& task_worker) {
        const double cost = estimate_cost(sets[index].size, sets[index].dim);
        volumes[index] = compute_hypervolume(sets[index], ref, task_worker, cost / total_cost);
    };
    worker.for_each(sets.size(), task, total_cost);
    return volumes;
}

}  // namespace evogauge::hypervolume
