#include "hypervolume/ranked.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "hypervolume/axis_sorter.hpp"
#include "support/sort.hpp"

namespace evogauge::hypervolume {
namespace {

constexpr std::size_t min_hashing_size = 100;

// Lattices and integer objectives have few distinct values, and only those need sorting.
// Returns false as soon as there are more than `max_value_count`.
bool rank_by_hashing(const ReferenceOffsets& offsets, std::size_t axis, Rank* ranks,
                     double* values) {
    constexpr std::size_t slot_count = 256;
    constexpr std::size_t max_value_count = 64;
    std::uint8_t value_ids[slot_count] = {};  // a hash table; 0 marks an empty slot
    KeyedIndex distinct_values[max_value_count + 1];
    std::uint32_t value_count = 0;
    for (std::size_t i = 0; i < offsets.size; ++i) {
        const double value = offsets[i][axis] + 0.0;  // so that -0 hashes as 0
        auto slot = static_cast<std::uint8_t>(
            std::bit_cast<std::uint64_t>(value) * 0x9E3779B97F4A7C15 >> 56);
        while (value_ids[slot] != 0 && distinct_values[value_ids[slot]].key != value) ++slot;
        if (value_ids[slot] == 0) {
            if (value_count == max_value_count) return false;
            value_ids[slot] = static_cast<std::uint8_t>(++value_count);
            distinct_values[value_count] = {value, value_count};
        }
        ranks[i] = value_ids[slot];
    }
    sort_by_key(distinct_values + 1, value_count);
    Rank ranks_by_id[max_value_count + 1];
    for (std::size_t rank = 1; rank <= value_count; ++rank) {
        ranks_by_id[distinct_values[rank].index] = static_cast<Rank>(rank);
        values[rank] = distinct_values[rank].key;
    }
    for (std::size_t i = 0; i < offsets.size; ++i) ranks[i] = ranks_by_id[ranks[i]];
    return true;
}

// Ranks the points of `order`, which is sorted.
void write_ranks(std::span<const KeyedIndex> order, Rank* ranks, double* values) {
    std::size_t rank = 1;
    std::size_t position = 0;
    double previous = values[0];
    for (const auto [value, point] : order) {
        values[++position] = value;
        rank = value > previous ? position : rank;
        ranks[point] = static_cast<Rank>(rank);
        previous = value;
    }
}

}  // namespace

RankedFront rank_offsets(const ReferenceOffsets& offsets, Buffer<double>& values, Worker& worker,
                         const double* origin) {
    RankedFront front(offsets.size, offsets.dim);
    bool has_few_values = offsets.size > min_hashing_size;
    values.resize((offsets.size + 1) * offsets.dim);
    front.has_distinct_ranks = true;
    AxisSorter sorter(offsets);
    for (std::size_t axis = 0; axis < offsets.dim; ++axis) {
        worker.poll_cancellation(20 * offsets.size);
        Rank* ranks = front.get_column(axis);
        double* axis_values = values.data() + axis * (offsets.size + 1);
        axis_values[0] = origin == nullptr ? 0 : origin[axis];
        has_few_values = has_few_values && rank_by_hashing(offsets, axis, ranks, axis_values);
        if (!has_few_values) write_ranks(sorter.sort_axis(axis), ranks, axis_values);
        Rank high = 0;
        std::uint32_t rank_sum = 0;
        for (std::size_t i = 0; i < front.stride; ++i) {
            high = std::max(high, ranks[i]);
            rank_sum += ranks[i];
        }
        front.has_distinct_ranks &= rank_sum == front.size * (front.size + 1) / 2;
        front.axes[axis] = {axis_values, 0, high};
    }
    return front;
}

Buffer<Rank> count_points_above(const RankedFront& front, std::size_t axis) {
    const Rank* column = front.get_column(axis);
    const Rank high = front.axes[axis].high;
    Buffer<Rank> counts(high - front.axes[axis].low);
    if (front.has_distinct_ranks) {
        std::iota(counts.begin(), counts.end(), 0);
        return counts;
    }
    std::fill(counts.begin(), counts.end(), 0);
    for (std::size_t i = 0; i < front.size; ++i) ++counts[high - column[i]];
    Rank total = 0;
    for (Rank& count : counts) total += std::exchange(count, total);
    return counts;
}

}  // namespace evogauge::hypervolume
