// Sparsity, and the terms of the spread indicators. All sets are finite and not empty.
#pragma once

#include "distance/nearest.hpp"
#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge {

// Returns one row per objective: the point with the minimum, or maximum, value in it. Ties go to
// the lexicographically smallest point, so that the row order does not matter.
Buffer<double> find_extreme_points(Points points, bool is_maximum);

// Two objectives, both sets in lexicographic order.
struct ConsecutiveGaps {
    double end_distance;  // between the first points of the sets, plus between their last
    Dispersion gaps;      // between consecutive points
};
ConsecutiveGaps compute_consecutive_gaps(Points points, Points reference, Worker& worker);

// The mean squared gap between consecutive sorted values, summed over the objectives. There are at
// least two points.
double compute_sparsity(Points points, Worker& worker);

}  // namespace evogauge
