// A node of a search by splits: a box, and the indices of the points that reach into it. Unlike a
// ranked front it keeps dominated points, so that building and splitting it take O(n d) time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "estimate/node_bounds.hpp"
#include "hypervolume/reference_offsets.hpp"
#include "support/buffer.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::estimate {

class SubsetNode {
public:
    // The root. `offsets` is not empty, and must outlive all nodes.
    SubsetNode(const hypervolume::ReferenceOffsets& offsets, Worker& worker);
    // A child of `parent`, which has been split. The bounds of that child must differ.
    SubsetNode(const SubsetNode& parent, std::size_t child_index, Worker& worker);

    std::size_t get_size() const { return rows_.size(); }
    std::size_t get_dim() const { return offsets_->dim; }
    std::size_t get_heap_bytes() const;

    // Splits the box around the point that covers the most of it.
    SplitBounds split_box(Worker& worker);

    // The points, clipped to the box and relative to its lower corner.
    hypervolume::ReferenceOffsets copy_offsets() const;

private:
    // Loads the points from `first` on, as many as fit, and raises `maxima` to their coordinates.
    // Returns the index in `columns` of the largest.
    std::size_t load_columns(std::size_t first, LengthColumns& columns, double* maxima,
                             Worker& worker) const;

    struct Interval {
        double low;
        double pivot;  // clipped to the box
        double high;
    };

    const hypervolume::ReferenceOffsets* offsets_;
    Buffer<std::uint32_t> rows_;
    Buffer<Interval> box_;
    Buffer<std::uint8_t> child_axes_;
};

}  // namespace evogauge::estimate
