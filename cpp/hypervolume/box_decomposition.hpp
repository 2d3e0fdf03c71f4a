#pragma once

#include <cstddef>

#include "hypervolume/ranked.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::hypervolume {

inline constexpr std::size_t max_decomposition_objectives = 8;

// The volume that a front of 2 to `max_decomposition_objectives` axes covers. Reports
// `progress_fraction`.
double compute_box_decomposition(const RankedFront& front, Worker& worker,
                                 double progress_fraction);

// The number of its boxes, which is the same on every SIMD level.
std::size_t count_decomposition_corners(const RankedFront& front, Worker& worker);

}  // namespace evogauge::hypervolume
