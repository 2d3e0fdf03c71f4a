#pragma once

#include <cstddef>
#include <cstdint>

#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::boxes {

using Rank = std::int32_t;

// Boxes whose corners are ranks, so that a function of a coordinate is evaluated once per value.
struct RankedBoxes {
    struct Side {
        Rank lower;
        Rank upper;
    };

    std::size_t dim = 0;
    std::size_t rank_count = 0;
    Buffer<double> values;  // by axis, then by rank; ascending on each axis
    Buffer<Side> sides;     // by box, then by axis
};

// Disjoint boxes that partition the region between `ideal` and `ref` that no point dominates.
// Points are minimized, without NaN, and none lies below `ideal`.
class Decomposition {
public:
    Decomposition(Points points, const double* ideal, const double* ref, Worker& worker);

    // Returns the number of boxes, or `limit` + 1 if there are more.
    std::size_t count_boxes(std::size_t limit, Worker& worker) const;

    // Writes the corners as rows, and adds `box_progress` to the progress for each box.
    void write_corners(double* lower, double* upper, double box_progress, Worker& worker) const;
    // Takes the `count` that count_boxes returned.
    RankedBoxes collect_ranked_boxes(std::size_t count, Worker& worker) const;

private:
    template <class Visit>
    void visit_boxes(Worker& worker, Visit visit) const;
    class PointFinder;
    double get_value(std::size_t axis, Rank rank) const {
        return values_[axis * (size_ + 2) + rank];
    }

    std::size_t last_axis_;  // the axis of the sweep, and the number of other axes
    std::size_t size_;
    std::size_t stride_;
    // The ranks on the other axes start at 1, with 0 for `ideal` and `size_` + 1 for `ref`. Points
    // are in sweep order, and end with a sentinel at `ideal` that the sweep reaches at `ref`.
    Buffer<Rank> rows_;
    Buffer<Rank> columns_;
    Buffer<double> values_;  // by axis, then by rank
};

}  // namespace evogauge::boxes
