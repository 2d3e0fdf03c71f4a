#pragma once

#include <algorithm>
#include <cstddef>

#include "hypervolume/ranked.hpp"
#include "hypervolume/small_front.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::hypervolume {

// A front is split if the sum of (child size / `size`)^6 is at most this, and is otherwise sliced.
// Fitted by timing: the children of a large front lose more points to dominance.
inline float get_max_split_cost(std::size_t size) {
    return std::clamp(0.05F * static_cast<float>(size), 1.1F, 2.2F);
}

// The volume that a nonempty `front` covers. It has at most `max_mask_points` points and
// `max_mask_objectives` axes, or else at most `max_subset_points` points. With `is_sliced`, the
// first division is as in `Slices`, for points in that order.
double compute_bitmask_volume(const RankedFront& front, Worker& worker, bool is_sliced = false);

}  // namespace evogauge::hypervolume
