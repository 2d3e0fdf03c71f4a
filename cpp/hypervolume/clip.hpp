#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hypervolume/ranked.hpp"
#include "support/small_buffer.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::hypervolume {

// Scratch memory for fronts of up to this size is on the stack.
inline constexpr std::size_t max_inline_points = 512;

// One bit for each point of a front.
using PointMask = SmallBuffer<std::uint64_t, max_inline_points / word_bits>;

// A copy of the box of a front.
struct BoxCopy : SmallBuffer<Axis, 32> {
    explicit BoxCopy(const RankedFront& front) : SmallBuffer(front.dim) {
        std::copy(front.axes.begin(), front.axes.end(), begin());
    }
};

// The covered volume in a box is `covered_volume` + `factor` * (the volume of `front`).
struct ClippedFront {
    double covered_volume;  // outside the box of `front`
    double factor;
    double uncovered_volume;  // outside the box of `front`, as a sum of positive terms
    RankedFront front;
};

// Restricts the `selected` points of `front` to a smaller `box`. All must exceed its lower corner.
// `selected` and `box` are overwritten.
ClippedFront clip_front(const RankedFront& front, std::span<std::uint64_t> selected,
                        std::span<Axis> box, Worker& worker);

}  // namespace evogauge::hypervolume
