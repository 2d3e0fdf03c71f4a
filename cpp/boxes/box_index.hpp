#pragma once

#include <cstddef>
#include <optional>

#include "boxes/boxes.hpp"

namespace evogauge::boxes {

// Answers hypervolume improvement queries against a fixed front: the volume of the non-dominated
// region above a point.
class BoxIndex {
public:
    // Returns nothing unless building it and `query_count` queries should take under `max_cost`
    // nanoseconds. `front` is finite and strictly below `ref`.
    static std::optional<BoxIndex> try_build(Points front, const double* ref,
                                             std::size_t query_count, double max_cost,
                                             Worker& worker);

    // `point` is finite. Returns nothing if the volume is 0, or near overflow or underflow.
    std::optional<double> compute_volume(const double* point, Worker& worker) const;

    // In nanoseconds.
    double estimate_query_cost() const;

private:
    BoxIndex(Points lower, Points upper, const double* ref, Worker& worker);

    std::size_t dim_, block_count_;
    double max_side_;
    Buffer<double> ref_;
    // For each block of boxes and each axis, a column of lower values and one of upper values.
    Buffer<double> corners_;
    // For each vector of blocks and each axis, the maximum upper value of each block.
    Buffer<double> block_maxima_;
};

}  // namespace evogauge::boxes
