#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "support/buffer.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::estimate {

// Independent random shifts of one lattice. Their spread gives the interval.
inline constexpr std::size_t replicate_count = 32;
using ReplicateSums = std::array<double, replicate_count>;

// Boxes from the origin, inside the unit cube.
struct UnitBoxes {
    std::size_t dim = 0;
    Buffer<float> sides;                  // a row for each box, none below `min_side`
    Buffer<double> cumulative_fractions;  // of the sum of the volumes
};
inline constexpr double min_side = 0x1p-90;

enum class RayTarget : std::uint8_t {
    cube,   // a term's mean is the covered fraction of the cube
    boxes,  // a term's mean is the covered volume over the sum of the boxes' volumes
};

// For each replicate, the sum of the terms of lattice points `first` to `last`, which lie within
// one lattice. Terms are in [0, 1], and the same on every SIMD level.
ReplicateSums cast_rays(const UnitBoxes& boxes, RayTarget target, std::uint64_t seed,
                        std::uint64_t first, std::uint64_t last, Worker& worker);

}  // namespace evogauge::estimate
