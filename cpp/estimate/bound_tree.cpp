// A best-first search through splits around the point with the largest box. Splitting a node bounds
// all its children, and only those with wide bounds are ever built. Dominated points are not
// removed: at this depth that costs more than it saves.
//
// Each round lowers the threshold on the width of a leaf's bounds. When the memory limit is
// reached, the search continues below the stored leaves by iterative deepening.
#include "estimate/bound_tree.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace evogauge::estimate {
namespace {

// The divisors of the threshold in a round. Iterative deepening repeats the previous round.
constexpr double best_first_step = 1.5;
constexpr double deepening_step = 5;
constexpr std::size_t max_expansion_depth = 100;
constexpr std::size_t max_batch_count = 1024;
// Of a stored node, beyond its buffers and leaves.
constexpr std::size_t node_overhead_bytes = 200;

}  // namespace

// A node that counts its memory for as long as a leaf refers to it.
struct BoundTree::StoredNode {
    StoredNode(SubsetNode split_node, std::atomic<std::size_t>& total_bytes)
        : node(std::move(split_node)), total_bytes(total_bytes) {
        total_bytes += get_byte_count();
    }
    ~StoredNode() { total_bytes -= get_byte_count(); }
    StoredNode(const StoredNode&) = delete;
    StoredNode& operator=(const StoredNode&) = delete;

    std::size_t get_byte_count() const {
        return node_overhead_bytes + node.get_heap_bytes() + 2 * node.get_dim() * sizeof(Leaf);
    }

    SubsetNode node;
    std::atomic<std::size_t>& total_bytes;
};

BoundTree::BoundTree(const hypervolume::ReferenceOffsets& offsets, std::size_t max_bytes,
                     Worker& worker)
    : point_count_(offsets.size), max_bytes_(max_bytes) {
    if (offsets.size > 0) tree_ = split_node(SubsetNode(offsets, worker), worker);
    update_bounds(worker);
}

BoundTree::Subtree BoundTree::split_node(SubsetNode node, Worker& worker) {
    const SplitBounds split = node.split_box(worker);
    const auto children = split.get_children();
    const auto parent = std::make_shared<const StoredNode>(std::move(node), node_bytes_);
    Subtree subtree{split.get_pivot_volume(), {}};
    subtree.leaves.reserve(children.size());
    for (std::size_t index = 0; index < children.size(); ++index) {
        if (children[index].bounds.get_width() > 0) {
            subtree.leaves.push_back({parent, index, children[index].bounds});
        } else {
            subtree.exact_volume += children[index].bounds.lower;
        }
    }
    return subtree;
}

NodeBounds BoundTree::expand_leaf(const Leaf& leaf, std::size_t depth, Subtree* output,
                                  Worker& worker) {
    if (leaf.bounds.get_width() <= threshold_ || depth == max_expansion_depth ||
        worker.get_elapsed_seconds() > time_limit_) {
        if (output != nullptr) output->leaves.push_back(leaf);
        return leaf.bounds;
    }
    const Subtree subtree =
        split_node(SubsetNode(leaf.parent->node, leaf.child_index, worker), worker);
    if (output != nullptr) output->exact_volume += subtree.exact_volume;
    NodeBounds bounds{subtree.exact_volume, subtree.exact_volume};
    for (const Leaf& child : subtree.leaves) {
        bounds = bounds + expand_leaf(child, depth + 1, output, worker);
    }
    return bounds.intersect(leaf.bounds);
}

void BoundTree::refine_bounds(double time_limit, Worker& worker) {
    time_limit_ = time_limit;
    threshold_ /= max_bytes_ == 0 ? deepening_step : best_first_step;
    const auto wide_leaves =
        std::partition(tree_.leaves.begin(), tree_.leaves.end(),
                       [&](const Leaf& leaf) { return leaf.bounds.get_width() <= threshold_; });
    const auto wide_count = static_cast<std::size_t>(tree_.leaves.end() - wide_leaves);
    std::vector<Subtree> batches(std::min(wide_count, max_batch_count));
    const auto expand_batch = [&](std::size_t batch, Worker& task_worker) {
        for (std::size_t index = batch; index < wide_count; index += batches.size()) {
            Leaf leaf = std::move(wide_leaves[static_cast<std::ptrdiff_t>(index)]);
            if (node_bytes_ < max_bytes_) {
                expand_leaf(leaf, 0, &batches[batch], task_worker);
            } else {
                leaf.bounds = expand_leaf(leaf, 0, nullptr, task_worker);
                batches[batch].leaves.push_back(std::move(leaf));
            }
        }
    };
    constexpr double leaf_cost = 5e3;
    worker.for_each(
        batches.size(), expand_batch,
        leaf_cost * static_cast<double>(wide_count) + static_cast<double>(point_count_));
    tree_.leaves.erase(wide_leaves, tree_.leaves.end());
    for (Subtree& batch : batches) {
        worker.poll_cancellation(20 * batch.leaves.size());
        tree_.exact_volume += batch.exact_volume;
        std::move(batch.leaves.begin(), batch.leaves.end(), std::back_inserter(tree_.leaves));
    }
    // Permanently, since building a leaf would discard what iterative deepening has found.
    if (node_bytes_ >= max_bytes_) max_bytes_ = 0;
    update_bounds(worker);
}

void BoundTree::update_bounds(Worker& worker) {
    worker.poll_cancellation(2 * tree_.leaves.size());
    NodeBounds total{tree_.exact_volume, tree_.exact_volume};
    double max_width = 0;
    for (const Leaf& leaf : tree_.leaves) {
        total = total + leaf.bounds;
        max_width = std::max(max_width, leaf.bounds.get_width());
    }
    threshold_ = std::min(threshold_, max_width);
    bounds_ = bounds_.intersect(total.add_rounding_error());
}

}  // namespace evogauge::estimate
