#pragma once

#include <cstddef>
#include <cstdint>

#include "hypervolume/small_front.hpp"

namespace evogauge::hypervolume {

inline constexpr std::size_t min_zeta_points = simd::bytes == 64 ? 9 : 8;
inline constexpr std::size_t max_zeta_points = 12;

// Tries to compute the volume that the `selected` rows cover inside `box`. Their count is within
// the limits above. `table` holds 2^`max_zeta_points` ones, before and after the call. Returns
// false if the terms exceed the range of a double.
bool try_zeta_transform(const PointRows& rows, std::uint64_t selected, const MutableBox& box,
                        double* table, double& volume);

}  // namespace evogauge::hypervolume
