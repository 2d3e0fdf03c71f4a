#pragma once

#include <cstddef>
#include <cstdint>

#include "hypervolume/small_front.hpp"

namespace evogauge::hypervolume {

inline constexpr std::size_t min_elimination_points = 8;
inline constexpr std::size_t max_elimination_points = 16;
// The limit of a plan's cost, which also bounds the total number of its table entries.
inline constexpr std::size_t max_elimination_cost = 32'000;
// In doubles. A typical call touches less than 1% of it.
inline constexpr std::size_t elimination_scratch_size = (max_elimination_cost + 4) * 16;

// Tries to compute the `volume` that the `selected` rows cover inside `box`. Their count is within
// the limits above. Returns false if a split is expected to be faster.
bool try_bucket_elimination(const PointRows& rows, std::uint64_t selected, const MutableBox& box,
                            std::size_t max_cost, double* scratch, double& volume);

}  // namespace evogauge::hypervolume
