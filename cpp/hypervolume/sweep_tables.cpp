#include "hypervolume/sweep_tables.hpp"

#include <algorithm>
#include <cmath>

#include "hypervolume/small_front.hpp"

namespace evogauge::hypervolume {

namespace {

// Corners survive fewer blocks if the swept axis conflicts with the others. This is the axis whose
// ranks have the minimum covariance with the rank sums, on a sample.
std::size_t select_swept_axis(const RankedFront& front) {
    constexpr std::int64_t sample_size = 200;
    if (front.size < 2 * sample_size) return front.dim - 1;
    std::int64_t sums[max_decomposition_objectives] = {};
    std::int64_t products[max_decomposition_objectives] = {};
    std::int64_t total = 0;
    for (std::size_t sample = 0; sample < sample_size; ++sample) {
        const std::size_t i = sample * front.size / sample_size;
        std::int64_t point_sum = 0;
        for (std::size_t j = 0; j < front.dim; ++j) point_sum += front.get_column(j)[i];
        total += point_sum;
        for (std::size_t j = 0; j < front.dim; ++j) {
            sums[j] += front.get_column(j)[i];
            products[j] += front.get_column(j)[i] * point_sum;
        }
    }
    for (std::size_t j = 0; j < front.dim; ++j)
        products[j] = products[j] * sample_size - sums[j] * total;
    return std::min_element(products, products + front.dim) - products;
}

}  // namespace

SweepTables::SweepTables(const RankedFront& front)
    : size(front.size),
      dim(front.dim - 1),
      row_count(first_point_row + size),
      values(row_count),
      ranks(row_count, Ranks{} + INT16_MAX),
      other_ranks(row_count * (dim > 4 ? 2 : 1)),
      entries(size > sweep_block_size ? row_count : first_point_row),
      points_above(sweep_block_size * dim + 1) {
    // Local copies cannot alias the tables.
    const std::size_t point_count = size;
    const std::size_t height_lane = get_height_lane(dim);
    ValueRow* point_values = &values[first_point_row];
    Ranks* point_ranks = &ranks[first_point_row];
    for (ValueRow& row : values) simd::store(row.values, simd::broadcast(1.0));

    Buffer<Rank> order_buffer(point_count);
    Rank* order = order_buffer.data();
    const std::size_t swept_axis = select_swept_axis(front);
    for (std::size_t j = front.dim; j-- > 0;) {
        // The swept axis and the last one are swapped.
        const std::size_t source = j == dim ? swept_axis : j == swept_axis ? dim : j;
        Buffer<Rank> count_buffer = count_points_above(front, source);
        Rank* counts = count_buffer.data();
        const Axis axis = front.axes[source];
        const Rank* column = front.get_column(source);
        if (j == dim) {
            for (std::size_t i = 0; i < point_count; ++i) {
                const Rank position = counts[axis.high - column[i]]++;
                order[position] = static_cast<Rank>(i);
                point_values[position].values[height_lane] = axis.get_length(column[i]);
            }
            continue;
        }
        // Of tied points, the earlier one in the sweep gets the higher rank, so that it dominates.
        for (std::size_t i = 0; i < point_count; ++i) {
            const Rank rank = column[order[i]];
            simd::store_lane(point_ranks[i], j,
                             static_cast<Rank>(point_count - counts[axis.high - rank]++));
            point_values[i].values[height_lane + 1 + j] = axis.values[rank];
        }
        std::fill(values[j].values + height_lane, std::end(values[j].values), HUGE_VAL);
        values[j].values[height_lane + 1 + j] = axis.values[axis.low];
    }

    for (std::size_t first = 0; first < dim; first += 4) {
        const Ranks lanes = simd::iota<Rank, sizeof(Ranks)>() - static_cast<Rank>(first);
        RankRow* destination = &other_ranks[first / 4 * row_count];
        for (const Ranks row_ranks : ranks) {
            for (Rank j = 0; j < 4; ++j)
                destination->by_axis[j] = row_ranks | ((lanes == j) & INT16_MAX);
            ++destination;
        }
    }
}

void SweepTables::index_block(std::size_t first) {
    const std::size_t count = std::min(sweep_block_size, size - first);
    const std::size_t first_row = first_block_row = first_point_row + first;
    const std::size_t last_entry = points_above.size() - 1;
    const std::size_t word_count = size / 64 + 1;
    const Ranks* row_ranks = ranks.data();
    PointSet* sets = points_above.data();
    EntryRow* row_entries = entries.data();

    // The last entry is for the ranks below all points of the block.
    PointSet all_points{};
    for (std::size_t word = 0; word * 64 < count; ++word)
        all_points[word] = make_prefix_mask(std::min<std::size_t>(64, count - word * 64));
    sets[last_entry] = all_points;

    std::uint64_t rank_masks[max_ranked_points / 64 + 1];
    Buffer<std::uint16_t> scratch(2 * (size + 1) + simd::lanes<std::uint16_t>);
    std::uint16_t* points_by_rank = scratch.data();
    std::uint16_t* entries_by_rank = points_by_rank + size + 1;
    for (std::size_t j = 0; j < dim; ++j) {
        std::fill_n(rank_masks, word_count, 0);
        const std::size_t first_entry = j * sweep_block_size;
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t rank = simd::load_lane<std::uint16_t>(row_ranks[first_row + i], j);
            rank_masks[rank / 64] |= std::uint64_t{1} << rank % 64;
            points_by_rank[rank] = static_cast<std::uint16_t>(i);
        }
        std::size_t entry = last_entry;
        PointSet set = all_points;
        std::size_t next_rank = 0;
        const auto fill_entries = [&](std::size_t end) {
            const auto scaled_entry = static_cast<std::uint16_t>(entry * set_scale);
            for (; next_rank < end; next_rank += simd::lanes<std::uint16_t>)
                simd::store(entries_by_rank + next_rank, simd::broadcast(scaled_entry));
            next_rank = end;
        };
        row_entries[j][j] = static_cast<std::uint16_t>(entry * set_scale);
        for (std::size_t word = 0; word < word_count; ++word) {
            for (std::uint64_t bits = rank_masks[word]; bits != 0; bits &= bits - 1) {
                const std::size_t rank = word * 64 + simd::find_lowest_bit(bits);
                if (first > 0) fill_entries(rank);
                const std::size_t point = points_by_rank[rank];
                const auto is_word = PointSet(simd::iota<std::uint64_t>() == point / 64);
                entry = first_entry + point;
                sets[entry] = set ^= is_word & std::uint64_t{1} << point % 64;
            }
        }
        if (first > 0) fill_entries(size + 1);
        for (std::size_t row = first_point_row; row < first_row; ++row)
            row_entries[row][j] =
                entries_by_rank[simd::load_lane<std::uint16_t>(row_ranks[row], j)];
    }
}

}  // namespace evogauge::hypervolume
