// The lookup tables of the box decomposition.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "hypervolume/box_decomposition.hpp"
#include "hypervolume/ranked.hpp"
#include "support/simd_bits.hpp"

namespace evogauge::hypervolume {

// The rows of the tables are the lower faces of the box, and then the points in sweep order.
using Row = std::int16_t;
inline constexpr std::size_t first_point_row = max_decomposition_objectives;
static_assert(first_point_row + max_ranked_points <= INT16_MAX);

// These have a lane for each axis but the swept one.
using Corner = simd::Vec<Row, 16>;  // the rows of its defining points
using Ranks = simd::Vec<Rank, 16>;  // without ties
using EntryRow = std::array<std::uint16_t, 8>;
inline constexpr std::size_t closing_lane = 7;  // of a corner: the row of the point that closes it

using PointSet = simd::Words;
inline constexpr std::size_t set_scale = sizeof(PointSet) / 8;
inline constexpr std::size_t sweep_block_size = 8 * sizeof(PointSet);  // in points

// The length of a point on the swept axis, and then its other coordinates. They are right-aligned
// in whole vectors and padded with 1, since the first vector needs the fewest operations.
struct alignas(cache_line) ValueRow {
    double values[max_decomposition_objectives];
};

constexpr std::size_t get_height_lane(std::size_t dim) {
    return round_up(dim + 1, simd::lanes<double>) - dim - 1;
}

// For each of four axes, the ranks of a point with the maximum rank in the lane of that axis.
struct alignas(cache_line) RankRow {
    Ranks by_axis[4];
};

struct SweepTables {
    explicit SweepTables(const RankedFront& front);

    // Fills the tables for the block that starts at point `first`.
    void index_block(std::size_t first);

    std::size_t size;
    std::size_t dim;  // without the swept axis
    std::size_t row_count;
    std::size_t first_block_row = first_point_row;

    // By row.
    Buffer<ValueRow> values;
    Buffer<Ranks> ranks;
    Buffer<RankRow> other_ranks;  // all rows for axes 0 to 3, and then for the others
    // For the rows before the block: the entries of the points above them, times `set_scale`.
    Buffer<EntryRow> entries;

    // By entry, which is an axis times `sweep_block_size`, plus a point of the block.
    Buffer<PointSet> points_above;
};

}  // namespace evogauge::hypervolume
