// Inclusion-exclusion by a multiplicative zeta transform (Yates 1937), at a cost per subset that
// does not depend on the number of axes.
//
// The term of a subset is the volume of the intersection of its boxes. Start from the intersection
// of all, and omit a set of points: an edge grows from the k-th lowest coordinate of its axis to
// the next one exactly if the k lowest points are all omitted. So each short coordinate gives one
// ratio and one set of points, and a term is the product of the ratios whose sets are subsets of
// the omitted one. That is the zeta transform of a table that holds each ratio at the index of its
// set.
//
// The low bits of an index select a lane, the next six a slot, and the others a column. The lanes
// are transformed as a ratio is entered, and the columns only for the slots that hold a ratio. The
// transform over the slots is fused with the alternating sum.
#include "hypervolume/zeta_transform.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "support/pin_register.hpp"
#include "support/simd_uint16x16.hpp"
#include "support/sorting_network.hpp"

namespace evogauge::hypervolume {
namespace zeta {
namespace {

using simd::Doubles;
using simd::find_lowest_bit;
using Keys = simd::Uint16x16;

constexpr std::size_t lanes = simd::lanes<double>;
constexpr std::size_t slot_count = 64;
constexpr std::size_t column_size = slot_count * lanes;
constexpr std::size_t half_size = std::size_t{1} << (max_zeta_points - 1);
static_assert(column_size <= std::size_t{1} << min_zeta_points);

// By the low bits of a set: infinity in the lanes of its supersets, and 1 in the others.
alignas(cache_line) constexpr auto lane_limits = [] {
    std::array<double, lanes * lanes> limits{};
    for (std::size_t i = 0; i < limits.size(); ++i)
        limits[i] = (i / lanes & ~(i % lanes)) == 0 ? std::numeric_limits<double>::infinity() : 1;
    return limits;
}();

// Element 16 i + j of these arrays is for axis j of a block of axes.
struct SortedBlock {
    // For point i, and after the last point the edges of the box.
    alignas(cache_line) double lengths[(max_zeta_points + 1) * axis_block_size];
    // For the i-th lowest point.
    std::uint16_t keys[(max_zeta_points + 1) * axis_block_size];  // the low byte indexes `lengths`
    std::uint16_t lower_sets[max_zeta_points * axis_block_size];  // the points up to that one
    std::uint64_t short_masks[(max_zeta_points + 3) / 4];
};

alignas(sizeof(Keys)) constexpr auto element_indices = [] {
    std::array<std::uint16_t, (max_zeta_points + 1) * axis_block_size> indices{};
    for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = static_cast<std::uint16_t>(i);
    return indices;
}();
static_assert(element_indices.size() <= local_rank_step);

// Fills `block.lengths`. Returns the volume of the intersection of all points as partial products.
template <std::size_t Size>
[[gnu::always_inline]] inline Doubles write_lengths(SortedBlock& block, const PointRows& rows,
                                                    const std::size_t* row_offsets,
                                                    const MutableBox& box, std::size_t first_axis) {
    Doubles intersection = simd::broadcast(1.0);
    const std::size_t axis_count = std::min(axis_block_size, rows.dim - first_axis);
#pragma GCC unroll 1
    for (std::size_t j = 0; j < axis_count; j += lanes) {
        const double* values = pin_register(rows.values + first_axis + j);
        const std::size_t* offsets = pin_register(row_offsets);
        const Doubles low = simd::load(box.low + first_axis + j);
        const Doubles edges = simd::load(box.high + first_axis + j) - low;
        simd::store(block.lengths + Size * axis_block_size + j, edges);
        Doubles minima = edges;
#pragma GCC unroll 16
        for (std::size_t i = 0; i < Size; ++i) {
            const Doubles lengths = simd::load(values + offsets[i]) - low;
            simd::store(block.lengths + i * axis_block_size + j, simd::min(lengths, edges));
            minima = simd::min(minima, lengths);
        }
        intersection *= minima;
    }
    return intersection;
}

// Fills the other members of `block`.
template <std::size_t Size>
[[gnu::always_inline]] inline void sort_points(SortedBlock& block, const Rank* ranks,
                                               const std::size_t* row_offsets,
                                               const Rank* high_ranks) {
    const std::uint16_t* indices = pin_register(element_indices.data());
    Keys keys[Size + 1];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Size; ++i)
        keys[i] =
            simd::load_16(ranks + row_offsets[i]) | simd::load_16(indices + i * axis_block_size);
    unroll_comparators<Size>([&](std::size_t i, std::size_t k) {
        const Keys lower = simd::min_signed(keys[i], keys[k]);
        keys[k] = simd::max_signed(keys[i], keys[k]);
        keys[i] = lower;
    });

    const Keys high = simd::load_16(high_ranks);
    keys[Size] = high | simd::load_16(indices + Size * axis_block_size);
    simd::store_16(block.keys + Size * axis_block_size, keys[Size]);
    Keys lower_sets{};
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Size; ++i) {
        lower_sets |= simd::get_powers_of_two(keys[i] / axis_block_size % 16);
        simd::store_16(block.lower_sets + i * axis_block_size, lower_sets);
        simd::store_16(block.keys + i * axis_block_size, keys[i]);
        if (i % 2 != 0) continue;
        const std::uint64_t mask = simd::get_sign_masks(simd::compare_less(keys[i], high),
                                                        simd::compare_less(keys[i + 1], high));
        block.short_masks[i / 4] = i % 4 == 0 ? mask : block.short_masks[i / 4] | mask << 32;
    }
}

// By half of the largest table: the slots that hold a ratio.
struct SlotSets {
    std::uint64_t lower = 0;
    std::uint64_t upper = 0;
};

// Multiplies the ratios of `block` into `table`.
template <bool HasUpperHalf>
[[gnu::noinline]] void enter_ratios(const SortedBlock& block, std::size_t size, double* table,
                                    SlotSets& changed_slots) {
    const double* limits = pin_register(lane_limits.data());
    SlotSets slots = changed_slots;
    // The points that are short on an axis are its lowest.
    for (std::size_t word = 0; 4 * word < size && block.short_masks[word] != 0; ++word) {
        const auto* key_bytes =
            pin_register(reinterpret_cast<const std::uint8_t*>(block.keys + 64 * word));
        const std::uint16_t* sets = pin_register(block.lower_sets + 64 * word);
        for (std::uint64_t bits = block.short_masks[word]; bits != 0; bits &= bits - 1) {
            const std::size_t element = find_lowest_bit(bits);
            const double ratio = block.lengths[key_bytes[2 * (element + axis_block_size)]] /
                                 block.lengths[key_bytes[2 * element]];
            const std::size_t set = sets[element];
            const std::size_t lane = set % lanes;
            double* entry = table + (set - lane);
            simd::store(entry, simd::load(entry) * simd::min(simd::broadcast(ratio),
                                                             simd::load(limits + lane * lanes)));
            const std::uint64_t is_upper = HasUpperHalf ? set / half_size : 0;
            slots.upper |= is_upper << (set / lanes % slot_count);
            slots.lower |= (is_upper ^ 1) << (set / lanes % slot_count);
        }
    }
    changed_slots = slots;
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_slot(double* table, std::uint64_t slots,
                                                 Visit visit_slot) {
    for (; slots != 0; slots &= slots - 1) visit_slot(table + find_lowest_bit(slots) * lanes);
}

template <std::size_t Count>
[[gnu::always_inline]] inline void transform_columns(const double* slot, Doubles* products) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Count; ++i) products[i] = simd::load(slot + i * column_size);
#pragma GCC unroll 4
    for (std::size_t bit = 1; bit < Count; bit *= 2) {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < Count; ++i) {
            if (i & bit) products[i] *= products[i - bit];
        }
    }
}

// The alternating sum of the zeta transform of eight factors, divided by the first.
[[gnu::always_inline]] inline Doubles sum_subsets_of_three(const Doubles* f) {
    const Doubles one = simd::broadcast(1.0);
    const Doubles f15 = f[1] * f[5];
    const Doubles f26 = f[2] * f[6];
    const Doubles without_third =
        simd::multiply_add(f[1], simd::multiply_add(f[2], f[3], -one), one - f[2]);
    const Doubles with_third =
        simd::multiply_add(f15, simd::multiply_add(f26, f[3] * f[7], -one), one - f26);
    return simd::multiply_add(-f[4], with_third, without_third);
}

// The alternating sum of the zeta transform of a column. The subsets of the upper three bits are
// visited along three ascending chains, so that a set of running products replaces all stores.
[[gnu::always_inline]] inline Doubles sum_column(const double* column) {
    Doubles products[8];
    Doubles sums[2] = {};
    const auto multiply_groups = [&](auto... groups) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < 8; ++i)
            ((products[i] *= simd::load(column + (8 * groups + i) * lanes)), ...);
    };
    const auto add_subset = [&](std::size_t parity) {
        sums[parity] =
            simd::multiply_add(products[0], sum_subsets_of_three(products), sums[parity]);
    };
    const auto start_chain = [&] {
        column = pin_register(column);  // or GCC keeps the loaded values on the stack
#pragma GCC unroll 8
        for (std::size_t i = 0; i < 8; ++i) products[i] = simd::load(column + i * lanes);
    };
    start_chain();
    add_subset(0);
    multiply_groups(1);
    add_subset(1);
    multiply_groups(2, 3);
    add_subset(0);
    multiply_groups(4, 5, 6, 7);
    add_subset(1);
    start_chain();
    multiply_groups(2);
    add_subset(1);
    multiply_groups(4, 6);
    add_subset(0);
    start_chain();
    multiply_groups(4);
    add_subset(1);
    multiply_groups(1, 5);
    add_subset(0);
    return sums[0] - sums[1];
}

// The sum of the transformed entries, each with the sign (-1)^(the size of its set).
[[gnu::noinline, gnu::flatten]] double sum_table(const double* table, std::size_t column_count) {
    Doubles total{};
    for (std::size_t column = 0; column < column_count; ++column) {
        const double sign = std::popcount(column) % 2 == 0 ? 1 : -1;
        total = simd::multiply_add(sum_column(table + column * column_size), simd::broadcast(sign),
                                   total);
    }
    return simd::reduce(total, [](auto a, auto b) { return a - b; });
}

template <std::size_t Size>
[[gnu::flatten]] bool try_transform(const PointRows& rows, std::uint64_t selected,
                                    const MutableBox& box, double* table, double& volume) {
    constexpr std::size_t table_size = std::size_t{1} << Size;
    std::size_t row_offsets[Size];
#pragma GCC unroll 16
    for (std::size_t& offset : row_offsets) {
        offset = find_lowest_bit(selected) * rows.width;
        selected &= selected - 1;
    }
    SlotSets slots;
    Doubles edges = simd::broadcast(1.0);
    for (std::size_t first_axis = 0; first_axis < rows.dim; first_axis += axis_block_size) {
        SortedBlock block;
        sort_points<Size>(block, pin_register(rows.ranks + first_axis),
                          pin_register(&row_offsets[0]), box.high_ranks + first_axis);
        edges *= write_lengths<Size>(block, rows, row_offsets, box, first_axis);
        enter_ratios<(table_size > half_size)>(block, Size, table, slots);
    }
    constexpr std::size_t lower_size = std::min(table_size, half_size);
    constexpr std::size_t column_count = lower_size / column_size;
    for_each_slot(table, slots.lower, [](double* slot) {
        Doubles products[column_count];
        transform_columns<column_count>(slot, products);
#pragma GCC unroll 16
        for (std::size_t i = 1; i < column_count; ++i)
            simd::store(slot + i * column_size, products[i]);
    });
    double sum = 0;
    if constexpr (table_size > half_size) {
        // The upper half is transformed into the lower one, so that it stays out of the cache.
        sum = sum_table(table, column_count);
        for_each_slot(table, slots.upper, [](double* slot) {
            Doubles products[column_count];
            transform_columns<column_count>(slot + half_size, products);
#pragma GCC unroll 16
            for (std::size_t i = 0; i < column_count; ++i) {
                simd::store(slot + i * column_size,
                            simd::load(slot + i * column_size) * products[i]);
                simd::store(slot + half_size + i * column_size, simd::broadcast(1.0));
            }
        });
    }
    table[lower_size - 1] = 0;  // the term of the empty subset is not part of the covered volume
    sum += (table_size > half_size ? -1 : 1) * sum_table(table, column_count);
    table[lower_size - 1] = 1;
    for_each_slot(table, slots.lower | slots.upper, [](double* slot) {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < lower_size; i += column_size)
            simd::store(slot + i, simd::broadcast(1.0));
    });
    const double intersection = simd::reduce(edges, [](auto a, auto b) { return a * b; });
    volume = intersection * (Size % 2 == 0 ? -sum : sum);
    return intersection > 0x1p-600 && std::isfinite(sum);
}

}  // namespace
}  // namespace zeta

bool try_zeta_transform(const PointRows& rows, std::uint64_t selected, const MutableBox& box,
                        double* table, double& volume) {
    static constexpr auto kernels = []<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::array{&zeta::try_transform<min_zeta_points + Index>...};
    }(std::make_index_sequence<max_zeta_points - min_zeta_points + 1>());
    return kernels[std::popcount(selected) - min_zeta_points](rows, selected, box, table, volume);
}

}  // namespace evogauge::hypervolume
