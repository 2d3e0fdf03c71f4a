// The k-d partition (Bentley, 1975) behind the static and the dynamic tree. It orders the rows so
// that each leaf is compact. The trees compute their boxes afterwards, so an approximate split does
// not make a search inexact.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge {

enum class SplitRule {
    widest,  // split the widest objective, for measures that compare objectives with each other
    cyclic,  // cycle through the objectives, for scale-invariant measures
};

class Partition {
public:
    // The slots [begin, end), and the objective of the split that produced them.
    struct Range {
        std::size_t begin, end, objective;
    };

    struct Split {
        Range left, right;
        double threshold;  // approximately separates the two ranges in their objective
    };

    // Slot i initially holds row i. `leaf_size` is at least 8.
    Partition(Points points, std::size_t leaf_size, SplitRule split_rule);

    std::uint32_t get_row(std::size_t slot) const { return keys_[slot] & row_mask_; }
    bool is_leaf(Range range) const { return range.end - range.begin <= leaf_size_; }

    // The left range gets a power of two of leaves, which aligns the ranges with wide nodes.
    std::size_t get_middle(Range range) const;

    // Reorders the rows of `range`, which is no leaf, around its middle.
    Split split_range(Range range, Worker& worker);

    // Splits `range` recursively, and calls visit_leaf(range) for the leaves in order.
    void split_to_leaves(Range range, Worker& worker, FunctionRef<void(Range)> visit_leaf);

private:
    std::size_t choose_objective(Range range) const;

    Points points_;
    std::size_t leaf_size_;
    SplitRule split_rule_;
    std::int64_t row_mask_;
    // The leading bits of a value, then its row: distinct integers that sort like the values.
    Buffer<std::int64_t> keys_;
};

}  // namespace evogauge
