// The row-major layout of a front of at most 64 points, for the methods that finish the recursion.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "hypervolume/inclusion_exclusion.hpp"
#include "hypervolume/ranked.hpp"
#include "support/buffer.hpp"

namespace evogauge::hypervolume {

inline constexpr std::size_t max_mask_points = 64;
inline constexpr std::size_t max_mask_objectives = 64;

inline constexpr std::size_t axis_block_size = 16;
// The ranks in `PointRows` are multiples of this, which leaves their low bits for an index.
inline constexpr std::uint16_t local_rank_step = 256;

constexpr std::size_t get_row_width(std::size_t dim) {
    return std::max(axis_block_size, std::bit_ceil(dim));
}

constexpr std::uint64_t make_prefix_mask(std::size_t count) {
    return ~std::uint64_t{0} >> (64 - count);
}

// The points as rows of coordinates and as rows of ranks. Coordinates are padded as in `Box`, and
// ranks with 0.
struct PointRows {
    const double* get_values(std::size_t point) const { return values + point * width; }
    const Rank* get_ranks(std::size_t point) const { return ranks + point * width; }

    std::size_t dim;
    std::size_t width;  // get_row_width(`dim`)
    double* values;
    Rank* ranks;
};

// A box that the recursion changes in place. It is padded like `Box`, and `high_ranks` with 0.
struct MutableBox {
    Box get_view() const { return {low, high}; }

    alignas(cache_line) double low[max_mask_objectives];
    double high[max_mask_objectives];
    Rank high_ranks[max_mask_objectives];
};

// Writes the coordinates of the points to `rows` and the corners of the box to `low` and `high`.
inline void write_values(const RankedFront& front, double* rows, std::size_t width, double* low,
                         double* high) {
    const std::size_t size = front.size;
    const std::size_t last_vector = get_padded_width(front.dim) - simd::lanes<double>;
    for (std::size_t i = 0; i < size; ++i)
        simd::store(rows + i * width + last_vector, simd::broadcast(1.0));
    simd::store(low + last_vector, simd::Doubles{});
    simd::store(high + last_vector, simd::broadcast(1.0));
    for (std::size_t j = 0; j < front.dim; ++j) {
        const Axis axis = front.axes[j];
        const Rank* ranks = front.get_column(j);
        low[j] = axis.values[axis.low];
        high[j] = axis.values[axis.high];
        double* value = rows + j;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < size; ++i, value += width) *value = axis.values[ranks[i]];
    }
}

}  // namespace evogauge::hypervolume
