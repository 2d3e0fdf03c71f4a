// A sorting network with one axis per vector lane sorts a small front on several axes at once. Its
// keys are the coordinates, quantized and followed by the row index. Only rows with equal quantized
// coordinates may then be out of order, and they are sorted again.
#include "hypervolume/axis_sorter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/sorting_network.hpp"

namespace evogauge::hypervolume {
namespace {

constexpr std::size_t key_lanes = simd::lanes<std::int32_t>;

// The network takes O(n log^2 n) time for each group of axes, and a distribution sort O(n) per
// axis.
bool is_network_faster(std::size_t size, std::size_t dim) {
    const std::size_t depth = std::bit_width(size);
    return depth * depth * round_up(dim, key_lanes) <= 16 * dim * key_lanes;
}

}  // namespace

AxisSorter::AxisSorter(const ReferenceOffsets& offsets)
    : offsets_(offsets),
      uses_network_(offsets.size > 0 && is_network_faster(offsets.size, offsets.dim)),
      index_bits_(std::bit_width(offsets.size)),
      keys_(uses_network_ ? offsets.size : 0),
      order_(offsets.size) {}

void AxisSorter::sort_keys(std::size_t first_axis) {
    using simd::Doubles;
    using HalfKeys = simd::Vec<std::int32_t, simd::bytes / 2>;
    constexpr std::size_t lanes = simd::lanes<double>;
    const std::size_t size = offsets_.size;
    const std::size_t dim = offsets_.dim;
    first_axis_ = first_axis;
    end_axis_ = std::min(dim, first_axis + key_lanes);
    Keys* keys = keys_.data();
    for (std::size_t half = 0; half < 2; ++half) {
        // Lanes past the last axis hold other rows or the padding, and are unused.
        const double* column = offsets_[0] + std::min(first_axis + half * lanes, dim - 1);
        const auto is_used =
            simd::iota<std::int64_t>() + static_cast<std::int64_t>(column - offsets_[0]) <
            static_cast<std::int64_t>(dim);
        const auto load_row = [&](std::size_t i) {
            return is_used ? simd::load(column + i * dim) : Doubles{};
        };
        Doubles low = load_row(0);
        Doubles high = low;
        for (std::size_t i = 1; i < size; ++i) {
            low = simd::min(low, load_row(i));
            high = simd::max(high, load_row(i));
        }
        // Halving keeps the differences finite.
        low *= 0.5;
        const Doubles scale = simd::min(((1 << (31 - index_bits_)) - 1.0) / (high * 0.5 - low),
                                        simd::broadcast(std::numeric_limits<double>::max()));
        HalfKeys index{};
        const int index_bits = index_bits_;
        for (std::size_t i = 0; i < size; ++i, index += 1) {
            const HalfKeys levels =
                __builtin_convertvector((load_row(i) * 0.5 - low) * scale, HalfKeys);
            simd::store_lane(keys[i], half, levels << index_bits | index);
        }
    }
    for_each_comparator(size, [keys](std::size_t i, std::size_t k) {
        const Keys first = keys[i];
        const Keys second = keys[k];
        keys[i] = simd::min(first, second);
        keys[k] = simd::max(first, second);
    });
}

std::span<const KeyedIndex> AxisSorter::sort_axis(std::size_t axis) {
    const std::size_t size = offsets_.size;
    const std::size_t dim = offsets_.dim;
    const double* column = offsets_[0] + axis;
    KeyedIndex* order = order_.data();
    if (!uses_network_) {
        for (std::uint32_t i = 0; i < size; ++i) order[i] = {column[i * dim], i};
        sort_by_key(order, size);
        return order_;
    }
    if (axis >= end_axis_) sort_keys(axis);
    const auto get_key = [keys = keys_.data(), lane = axis - first_axis_](std::size_t i) {
        return simd::load_lane<std::uint32_t>(keys[i], lane);
    };
    const std::uint32_t index_mask = (1U << index_bits_) - 1;
    const auto load_item = [&](std::size_t i) {
        const std::uint32_t index = get_key(i) & index_mask;
        return (order[i] = {column[index * dim], index}).key;
    };
    double previous = -HUGE_VAL;
    for (std::size_t i = 0; i < size; ++i) {
        if (const double value = load_item(i); value >= previous) [[likely]] {
            previous = value;
            continue;
        }
        const auto is_in_run = [&](std::size_t k) {
            return (get_key(k) ^ get_key(i)) <= index_mask;
        };
        std::size_t begin = i;
        while (begin > 0 && is_in_run(begin - 1)) --begin;
        while (i + 1 < size && is_in_run(i + 1)) load_item(++i);
        sort_by_key(order + begin, i + 1 - begin);
    }
    return order_;
}

}  // namespace evogauge::hypervolume
