// Guaranteed bounds on a hypervolume, which narrow for as long as they are refined.
#pragma once

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "estimate/node_bounds.hpp"
#include "estimate/subset_node.hpp"
#include "hypervolume/reference_offsets.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::estimate {

class BoundTree {
public:
    // `offsets` must outlive the tree. Once its nodes take `max_bytes`, it stores no more of them,
    // and refinement is slower.
    BoundTree(const hypervolume::ReferenceOffsets& offsets, std::size_t max_bytes, Worker& worker);

    NodeBounds get_bounds() const { return bounds_; }
    bool can_refine() const {
        return bounds_.get_width() > 4 * bound_rounding_error * bounds_.upper &&
               !tree_.leaves.empty();
    }

    // Splits the leaves with the widest bounds, but none once the call is `time_limit` seconds old.
    void refine_bounds(double time_limit, Worker& worker);

private:
    struct StoredNode;
    // A child of `parent` that has not been built.
    struct Leaf {
        std::shared_ptr<const StoredNode> parent;
        std::size_t child_index;
        NodeBounds bounds;
    };
    // A part of the tree: the volume that is known exactly, and the leaves.
    struct Subtree {
        double exact_volume = 0;
        std::vector<Leaf> leaves;
    };

    Subtree split_node(SubsetNode node, Worker& worker);
    // Splits `leaf` recursively down to the threshold. Adds the result to `output` unless that is
    // null.
    NodeBounds expand_leaf(const Leaf& leaf, std::size_t depth, Subtree* output, Worker& worker);
    void update_bounds(Worker& worker);

    std::size_t point_count_;
    std::size_t max_bytes_;
    std::atomic<std::size_t> node_bytes_ = 0;
    double threshold_ = HUGE_VAL;  // a leaf with wider bounds is split
    double time_limit_ = 0;
    Subtree tree_;
    NodeBounds bounds_{0, HUGE_VAL};
};

}  // namespace evogauge::estimate
