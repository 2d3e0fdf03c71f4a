// A node is split into disjoint boxes around a pivot, unless its bounds (node_bounds.cpp) are
// close. Large nodes are subsets of the points, and small ones ranked fronts as in the exact
// method.
//
// Russian roulette replaces a node by a prediction c between its bounds, and with probability p
// adds (volume - c) / p. That is unbiased, and no term exceeds the threshold.
#include "estimate/pruned_search.hpp"

#include <algorithm>
#include <vector>

#include "estimate/node_bounds.hpp"
#include "estimate/subset_node.hpp"
#include "hypervolume/dispatch.hpp"
#include "hypervolume/split_and_slice.hpp"
#include "support/random.hpp"

namespace evogauge::estimate {
namespace {

using namespace hypervolume;

// A node that costs fewer nanoseconds is solved exactly rather than split. The limit grows with
// its importance, since fewer of its descendants would then be pruned.
constexpr double max_leaf_cost = 40e3;
// Clipping a ranked front takes quadratic time, so larger nodes are never ranked.
constexpr std::size_t max_ranked_size = 2048;

struct SearchNode {
    double factor;  // converts the node's volumes to those of the root
    double weight;  // the inverse probability of the visit
    std::uint64_t seed;
    double progress_fraction;
    Worker* worker;
};

// The nanoseconds for clipping and bounding `front`.
double estimate_visit_cost(const RankedFront& front) {
    const auto size = static_cast<double>(front.size);
    return 300 + (5 + 0.02 * size) * size * static_cast<double>(front.dim);
}

// The predictions are regressions on several shapes of front. They affect only the variance.
double predict_ranked_volume(NodeBounds bounds) {
    return bounds.lower + (0.55 + 0.33 * bounds.lower / bounds.upper) * bounds.get_width();
}

double predict_subset_volume(NodeBounds bounds) {
    return bounds.upper * std::sqrt(std::sqrt(bounds.lower / bounds.upper));
}

SearchResult make_pruned_result(NodeBounds bounds, double (*predict_volume)(NodeBounds),
                                double factor, double cost) {
    const bool is_pruned = bounds.get_width() > 0;
    return {.lower_bound = factor * bounds.lower,
            .upper_bound = factor * std::max(bounds.lower, bounds.upper),
            .estimate = factor * (is_pruned ? predict_volume(bounds) : bounds.lower),
            .cost = cost,
            .node_count = 1,
            .is_pruned = is_pruned};
}

SearchResult make_exact_result(double volume, double cost = 0) {
    return {.lower_bound = volume, .upper_bound = volume, .estimate = volume, .cost = cost};
}

SearchResult operator+(const SearchResult& a, const SearchResult& b) {
    return {a.lower_bound + b.lower_bound,
            a.upper_bound + b.upper_bound,
            a.estimate + b.estimate,
            a.variance + b.variance,
            a.cost + b.cost,
            a.node_count + b.node_count,
            a.is_pruned || b.is_pruned};
}

class PrunedSearch {
public:
    PrunedSearch(const SearchOptions& options, double fixed_point_scale)
        : options_(options), fixed_point_scale_(fixed_point_scale) {}

    SearchResult expand_subset(SubsetNode subset, SearchNode node, double width,
                               double importance) const {
        const auto size = static_cast<double>(subset.get_size());
        const double cost = 700 + 2 * size * static_cast<double>(subset.get_dim());
        if (is_worth_ranking(size, width)) {
            Buffer<double> values;
            const RankedFront front = rank_offsets(subset.copy_offsets(), values, *node.worker);
            return make_exact_result(0, 4 * cost) + expand_front(front, node, importance);
        }
        const SplitBounds split = subset.split_box(*node.worker);
        const auto visit_child = [&](std::size_t index, SearchNode child) {
            const SearchResult bounds =
                make_pruned_result(split.get_children()[index].bounds, predict_subset_volume, 1, 0);
            return visit_node(bounds, child, [&](SearchNode parent, double child_importance) {
                return expand_subset(SubsetNode(subset, index, *parent.worker), parent,
                                     bounds.upper_bound - bounds.lower_bound, child_importance);
            });
        };
        return make_exact_result(split.get_pivot_volume(), cost) +
               sum_children(split.get_children().size(), cost * importance, node, visit_child);
    }

private:
    // Ranked nodes lose their dominated points, and small ones can be solved exactly. That pays off
    // only if the search goes deep below a node whose bounds differ by `width`. The threshold has
    // no part in it, so that each pass predicts the cost of the next.
    bool is_worth_ranking(double size, double width) const {
        const double relative_size = size / 15;
        return size <= max_ranked_size && relative_size * relative_size * relative_size <=
                                              std::max(1.0, 10 * width / options_.tolerance);
    }

    // Prunes a node, or calls expand(node, importance): its weighted difference of bounds, in
    // thresholds.
    SearchResult visit_node(const SearchResult& bounds, SearchNode node,
                            FunctionRef<SearchResult(SearchNode, double)> expand) const {
        node.worker->poll_cancellation(static_cast<std::size_t>(bounds.cost));
        const double importance =
            node.weight * (bounds.upper_bound - bounds.lower_bound) / options_.threshold;
        const double min_importance = Random(node.seed).draw_uniform();
        if (importance <= min_importance) {
            node.worker->add_progress(node.progress_fraction);
            return bounds;
        }
        const double probability = std::min(importance, 1.0);
        node.weight /= probability;
        SearchResult result = expand(node, importance);
        result.cost += bounds.cost;
        result.node_count += bounds.node_count;
        result.lower_bound = std::max(result.lower_bound, bounds.lower_bound);
        result.upper_bound = std::min(result.upper_bound, bounds.upper_bound);
        if (probability < 1) {
            const double correction = (result.estimate - bounds.estimate) / probability;
            result.estimate = bounds.estimate + correction;
            result.variance =
                (1 - probability) * correction * correction + result.variance / probability;
            result.is_pruned = true;
        }
        return result;
    }

    SearchResult visit_clipped(const ClippedFront& clipped, SearchNode node) const {
        const SearchResult outside = make_exact_result(node.factor * clipped.covered_volume);
        node.factor *= clipped.factor;
        const RankedFront& front = clipped.front;
        const SearchResult bounds =
            make_pruned_result(compute_node_bounds(front), predict_ranked_volume, node.factor,
                               estimate_visit_cost(front));
        return outside + visit_node(bounds, node, [&](SearchNode parent, double importance) {
                   return expand_front(front, parent, importance);
               });
    }

    SearchResult expand_front(const RankedFront& front, SearchNode node, double importance) const {
        const double cost = estimate_cost(front.size, front.dim);
        if (cost <= max_leaf_cost * std::sqrt(std::clamp(importance, 1.0, 1e4))) {
            const auto volume = static_cast<double>(
                compute_ranked_volume(front, {node.worker, node.factor * fixed_point_scale_}));
            node.worker->add_progress(node.progress_fraction);
            return make_exact_result(volume / fixed_point_scale_, cost);
        }
        const std::size_t pivot = analyze_front(front).pivot;
        const Split split(front, pivot);
        const auto visit_child = [&](std::size_t index, SearchNode child) {
            return visit_clipped(split.clip_child(index, *child.worker), child);
        };
        return make_exact_result(node.factor * front.compute_point_volume(pivot)) +
               sum_children(split.get_child_count(), std::min(cost, 1e3 * importance), node,
                            visit_child);
    }

    static SearchResult sum_children(std::size_t count, double cost, SearchNode parent,
                                     FunctionRef<SearchResult(std::size_t, SearchNode)> visit) {
        std::vector<SearchResult> results(count);
        const auto task = [&](std::size_t index, Worker& worker) {
            results[index] = visit(
                index, {parent.factor, parent.weight, Random(parent.seed, index + 1).draw_bits(),
                        parent.progress_fraction / static_cast<double>(count), &worker});
        };
        parent.worker->for_each(count, task, cost);
        SearchResult total;
        for (const SearchResult& result : results) total = total + result;
        return total;
    }

    const SearchOptions& options_;
    double fixed_point_scale_;
};

}  // namespace

SearchResult run_pruned_search(const ScaledFront& front, const SearchOptions& options,
                               Worker& worker) {
    return PrunedSearch(options, front.get_fixed_point_scale())
        .expand_subset(SubsetNode(front.offsets, worker),
                       {1, 1, options.seed, options.progress_fraction, &worker},
                       front.max_box_volume, front.max_box_volume / options.threshold);
}

}  // namespace evogauge::estimate
