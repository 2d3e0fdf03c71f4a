#pragma once

#include <cstddef>

#include "support/buffer.hpp"
#include "support/points.hpp"

namespace evogauge::hypervolume {

inline constexpr std::size_t max_objectives = 255;

// Rows of distances from the reference point. Each row covers the box between it and 0.
struct ReferenceOffsets {
    // Unused elements after the last row, so that a vector can be loaded at any coordinate.
    static constexpr std::size_t padding = cache_line / sizeof(double);

    ReferenceOffsets(std::size_t size, std::size_t dim)
        : values(size * dim + padding), size(size), dim(dim) {}

    double* operator[](std::size_t row) { return values.data() + row * dim; }
    const double* operator[](std::size_t row) const { return values.data() + row * dim; }

    Buffer<double> values;
    std::size_t size;
    std::size_t dim;
};

}  // namespace evogauge::hypervolume
