// Selects a method for a ranked front, and divides a front that is too large for any. Each child is
// a copy, so that it can run on any thread or machine. The thresholds were fitted by timing.
#include "hypervolume/dispatch.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "hypervolume/box_decomposition.hpp"
#include "hypervolume/clip.hpp"
#include "hypervolume/decomposition_probe.hpp"
#include "hypervolume/inclusion_exclusion.hpp"
#include "hypervolume/qhv_bitmask.hpp"
#include "hypervolume/split_and_slice.hpp"

namespace evogauge::hypervolume {
namespace {

// Below these sizes the bitmask method is faster. The upper limits bound the time and the memory.
bool is_decomposition_size(const RankedFront& front) {
    static_assert(max_decomposition_objectives == 8);
    if (front.dim < 6) return front.size >= 24;
    if (front.dim == 6) return front.size >= 45;
    if (front.dim == 7) return front.size >= 45 && front.size <= 4000;
    return front.dim == 8 && front.size >= 130 && front.size <= 2500;
}

// The box decomposition breaks ties, which creates boxes of zero volume, while ties speed up a
// split. From 7 objectives on, a split can also be faster if its children are small.
bool is_split_faster(const RankedFront& front, const FrontAnalysis& analysis) {
    if (front.dim == 6) return analysis.tied_fraction > 0.08;
    if (front.dim == 7 && front.size < 130 && analysis.split_growth < 3.2) return true;
    return analysis.tied_fraction > 0.03 || (front.dim == 8 && analysis.split_growth < 4.2);
}

bool is_bitmask_size(const RankedFront& front) {
    // A front that takes more nanoseconds than this is divided, so that threads can share it.
    constexpr double max_cost = 4e6;
    return front.size <= max_subset_points ||
           (front.size <= max_mask_points && front.dim <= max_mask_objectives &&
            estimate_cost(front.size, front.dim) < max_cost);
}

// With strongly correlated objectives all children of a split hold the same points, and slices are
// up to 70 times as fast. Such a front is detected by the small size of sampled slices.
std::optional<Slices> slice_if_degenerate(const RankedFront& front, const FrontAnalysis& analysis,
                                          Worker& worker) {
    constexpr std::size_t sample_count = 5;
    double point_budget =
        0.03 * (analysis.split_growth - 2.7) * static_cast<double>(front.size * sample_count);
    if (point_budget <= 0 || analysis.tied_fraction > 0.1) return std::nullopt;
    Slices slices(front, analysis.slice_axis);
    for (std::size_t sample = 1; sample <= sample_count; ++sample) {
        const std::size_t child = front.size * sample / (sample_count + 1);
        point_budget -= static_cast<double>(slices.clip_child(child, worker).front.size);
        if (point_budget <= 0) return std::nullopt;
    }
    return slices;
}

// Slices and inclusion-exclusion add terms of both signs. If the intersection of all points is
// nearly as large as the total volume, as with a distant reference point, so is every term, and the
// rounding errors grow with the square root of their count. A split adds only positive terms
// instead, and its children are much smaller.
bool has_cancellation_risk(const RankedFront& front, const RecursionNode& node) {
    if (front.dim < 10 || front.size < 8) return false;
    const double term_count =
        std::min(std::ldexp(1.0, static_cast<int>(std::min<std::size_t>(front.size, 500))),
                 estimate_cost(front.size, front.dim));
    // The relative error in units of 2^-53, squared, per squared relative size of a term.
    const double error_growth = term_count * static_cast<double>(front.dim);
    constexpr double max_squared_error = 1e5;
    if (error_growth <= max_squared_error) return false;
    double intersection = std::abs(node.weight) * 0x1p-80;
    for (std::size_t j = 0; j < front.dim; ++j) {
        const Rank* column = front.get_column(j);
        Rank min_rank = column[0];
        for (std::size_t i = 0; i < front.size; ++i) min_rank = std::min(min_rank, column[i]);
        intersection *= front.axes[j].get_length(min_rank);
    }
    return intersection * intersection * error_growth > max_squared_error;
}

FixedPointVolume solve_front(const RankedFront& front, RecursionNode node);

FixedPointVolume solve_clipped(const ClippedFront& clipped, RecursionNode node) {
    return node.to_fixed_point(clipped.covered_volume) +
           solve_front(clipped.front, node.scale_weight(clipped.factor));
}

// Each point adds its box, minus the part of it that the following points cover.
FixedPointVolume solve_by_slices(const Slices& slices, RecursionNode node) {
    const RankedFront& front = slices.get_front();
    const auto get_cost = [&](std::size_t index) {
        return estimate_cost(front.size - index - 1, front.dim - 1);
    };
    return node.fork(front.size, get_cost, [&](std::size_t index, RecursionNode child) {
        return child.to_fixed_point(front.compute_point_volume(index)) +
               solve_clipped(slices.clip_child(index, *child.worker), child.scale_weight(-1));
    });
}

FixedPointVolume solve_by_split(const RankedFront& front, std::size_t pivot, RecursionNode node) {
    const Split split(front, pivot);
    if (split.get_child_count() == 0)
        return node.solve_leaf([&] { return front.compute_point_volume(pivot); });
    // Later children lose more points to dominance. The exponent 3/4 is fitted, and sqrt rounds
    // identically on every machine.
    const double parent_cost = estimate_cost(front.size, front.dim);
    const auto get_cost = [&](std::size_t index) {
        const double root = std::sqrt(estimate_cost(split.get_point_count(index), front.dim) /
                                      (parent_cost * static_cast<double>(index + 1)));
        return parent_cost * root * std::sqrt(root);
    };
    return node.to_fixed_point(front.compute_point_volume(pivot)) +
           node.fork(split.get_child_count(), get_cost,
                     [&](std::size_t index, RecursionNode child) {
                         return solve_clipped(split.clip_child(index, *child.worker), child);
                     });
}

FixedPointVolume solve_by_decomposition(const RankedFront& front, RecursionNode node) {
    if (!node.is_requested()) return 0;
    if (node.traversal && node.traversal->intercept_decomposition(front, *node.worker)) return 0;
    return node.to_fixed_point(
        compute_box_decomposition(front, *node.worker, node.get_progress_fraction()));
}

FixedPointVolume solve_by_bitmasks(const RankedFront& front, RecursionNode node,
                                   bool is_sliced = false) {
    return node.solve_leaf([&] { return compute_bitmask_volume(front, *node.worker, is_sliced); });
}

FixedPointVolume solve_analyzed(const RankedFront& front, const FrontAnalysis& analysis,
                                RecursionNode node) {
    node.worker->poll_cancellation(4 * front.size * front.dim);
    if (is_decomposition_size(front) && !is_split_faster(front, analysis) &&
        !is_decomposition_too_long(front, *node.worker))
        return solve_by_decomposition(front, node);
    return analysis.split_cost <= get_max_split_cost(front.size)
               ? solve_by_split(front, analysis.pivot, node)
               : solve_by_slices(Slices(front, analysis.slice_axis), node);
}

FixedPointVolume solve_front(const RankedFront& front, RecursionNode node) {
    if (front.size <= 1)
        return node.solve_leaf([&] { return front.size == 0 ? 0 : front.compute_point_volume(0); });
    if (front.dim < 6 && is_decomposition_size(front) &&
        !is_decomposition_too_long(front, *node.worker))
        return solve_by_decomposition(front, node);
    if (has_cancellation_risk(front, node))
        return solve_by_split(front, analyze_front(front).pivot, node);
    return is_bitmask_size(front) ? solve_by_bitmasks(front, node)
                                  : solve_analyzed(front, analyze_front(front), node);
}

}  // namespace

FixedPointVolume compute_ranked_volume(const RankedFront& front, RecursionNode node) {
    constexpr double min_sampling_cost = 50e3;
    if (front.dim < 6 || (front.dim < 8 && is_decomposition_size(front)) ||
        estimate_cost(front.size, front.dim) < min_sampling_cost) {
        return solve_front(front, node);
    }
    const FrontAnalysis analysis = analyze_front(front);
    if (const auto slices = slice_if_degenerate(front, analysis, *node.worker)) {
        // Copied slices are each checked for cancellation again.
        const bool is_leaf = is_bitmask_size(front) && !has_cancellation_risk(front, node);
        return is_leaf ? solve_by_bitmasks(slices->get_front(), node, true)
                       : solve_by_slices(*slices, node);
    }
    if (has_cancellation_risk(front, node)) return solve_by_split(front, analysis.pivot, node);
    return is_bitmask_size(front) ? solve_by_bitmasks(front, node)
                                  : solve_analyzed(front, analysis, node);
}

// Fitted to spherical fronts. It uses only correctly rounded operations, so machines agree.
double estimate_cost(std::size_t size, std::size_t dim) {
    const auto point_count = static_cast<double>(size);
    const double growth = std::sqrt(std::max(1.0, point_count / std::min(15.0, 6.3 + 0.24 * dim)));
    const double subset_cost =
        std::ldexp(0.02 * dim, static_cast<int>(std::min<std::size_t>(size, 500)));
    double cost = 400;
    for (std::size_t axis = 2; axis < dim && cost < subset_cost; ++axis) cost *= growth;
    return 100 + 10 * point_count * dim + std::min(cost, subset_cost);
}

FixedPointVolume rank_and_compute_volume(const ReferenceOffsets& offsets, RecursionNode node) {
    Buffer<double> values;
    return compute_ranked_volume(rank_offsets(offsets, values, *node.worker), node);
}

}  // namespace evogauge::hypervolume
