// A stable distribution sort on doubles: scatter the items into buckets by the position of their
// key in the key range, recurse into large buckets, and finish with one insertion sort pass. Keys
// that are infinite or span many magnitudes are bucketed by their bit patterns, as in a radix sort.
// The time is O(n) per recursion level, with 1 or 2 levels on smooth data and at most 16.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "support/buffer.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge {

struct KeyedIndex {
    double key;
    std::uint32_t index;
};

// Maps a double that is not NaN to an integer of the same order. -0.0 maps like 0.0.
inline std::int64_t to_ordered_bits(double value) {
    const auto bits = std::bit_cast<std::int64_t>(value + 0.0);
    return bits ^ ((bits >> 63) & INT64_MAX);
}

// Calls body(begin, end) for consecutive chunks of [0, size), and polls `worker` unless it is null.
template <class Body>
[[gnu::always_inline]] inline void for_each_chunk(std::size_t size, Worker* worker, Body body) {
    constexpr std::size_t chunk_size = std::size_t{1} << 15;
    for (std::size_t begin = 0; begin < size; begin += chunk_size) {
        const std::size_t end = std::min(size, begin + chunk_size);
        body(begin, end);
        if (worker != nullptr) worker->poll_cancellation(2 * (end - begin));
    }
}

// Writes to each page of a large uninitialized buffer. A scatter would otherwise fault in all its
// pages between two polls.
template <class T>
void prefault_pages(Buffer<T>& buffer, Worker* worker) {
    constexpr std::size_t min_bytes = std::size_t{1} << 25, page_bytes = 4096;
    if (worker == nullptr || buffer.size() * sizeof(T) < min_bytes) return;
    for (std::size_t i = 0; i < buffer.size(); i += page_bytes / sizeof(T)) {
        buffer[i] = {};
        worker->poll_cancellation(1000);
    }
}

// Returns `count`, after checking that 32-bit integers can index that many points.
inline std::size_t validate_point_count(std::size_t count) {
    if (count > INT32_MAX)
        throw std::length_error("the point count exceeds the maximum of 2^31 - 1");
    return count;
}

namespace sort_detail {

inline constexpr std::size_t max_insertion_sort_size = 24;
// Above this size, a first pass with few buckets makes the subproblems fit the cache.
inline constexpr std::size_t max_cached_size = std::size_t{1} << 15;
inline constexpr std::size_t coarse_bucket_count = 1024;
inline constexpr int max_linear_depth = 4;

// Inserts source[begin, end) into the sorted range target[0, begin).
template <class Item>
void insert_items(const Item* source, Item* target, std::size_t begin, std::size_t end) {
    for (std::size_t next = begin; next < end; ++next) {
        const Item item = source[next];
        std::size_t index = next;
        for (; index > 0 && item.key < target[index - 1].key; --index) {
            target[index] = target[index - 1];
        }
        target[index] = item;
    }
}

template <class Item>
std::pair<double, double> find_key_range(const Item* items, std::size_t size, Worker* worker) {
    double low = items[0].key, high = low;
    for_each_chunk(size, worker, [&](std::size_t begin, std::size_t end) {
        // Two independent chains halve the latency.
        double even_low = low, even_high = high, odd_low = items[end - 1].key, odd_high = odd_low;
        for (std::size_t i = begin; i + 1 < end; i += 2) {
            even_low = std::min(even_low, items[i].key);
            even_high = std::max(even_high, items[i].key);
            odd_low = std::min(odd_low, items[i + 1].key);
            odd_high = std::max(odd_high, items[i + 1].key);
        }
        low = std::min(even_low, odd_low);
        high = std::max(even_high, odd_high);
    });
    return {low, high};
}

// Writes the bucket of each item, which is monotone in its key. The keys span [low, high].
template <class Item>
void assign_buckets(const Item* items, std::uint32_t* buckets, std::size_t size, double low,
                    double high, std::size_t bucket_count, bool is_linear) {
    const double scale = (static_cast<double>(bucket_count) - 0.5) / (high - low);
    if (is_linear && std::isnormal(scale)) {
        for (std::size_t i = 0; i < size; ++i)
            buckets[i] = static_cast<std::int32_t>((items[i].key - low) * scale);
        return;
    }
    const std::uint64_t origin = to_ordered_bits(low);
    const int shift = std::bit_width((to_ordered_bits(high) - origin) / bucket_count);
    for (std::size_t i = 0; i < size; ++i)
        buckets[i] = (to_ordered_bits(items[i].key) - origin) >> shift;
}

// `positions` is scratch memory for `size` integers. Separate passes keep dependency chains short.
template <class Item>
void sort_items(Item* items, Item* scratch, std::uint32_t* positions, std::size_t size, int depth,
                Worker* worker) {
    const std::pair<double, double> range = find_key_range(items, size, worker);
    if (range.first == range.second) return;
    const std::size_t bucket_count = size > max_cached_size ? coarse_bucket_count : 2 * size;
    Buffer<std::uint32_t> bucket_ends(bucket_count, 0);
    std::uint32_t* const ends = bucket_ends.data();
    for_each_chunk(size, worker, [=](std::size_t begin, std::size_t end) {
        assign_buckets(items + begin, positions + begin, end - begin, range.first, range.second,
                       bucket_count, depth < max_linear_depth);
        for (std::size_t i = begin; i < end; ++i) ++ends[positions[i]];
    });
    std::uint32_t total = 0, max_bucket_size = 0;
    for (auto& end : bucket_ends) {
        max_bucket_size = std::max(max_bucket_size, end);
        total += std::exchange(end, total);
    }
    for_each_chunk(size, worker, [=](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) positions[i] = ends[positions[i]]++;
        for (std::size_t i = begin; i < end; ++i) scratch[positions[i]] = items[i];
    });
    if (max_bucket_size > max_insertion_sort_size) {
        std::size_t begin = 0;
        for (const std::size_t end : bucket_ends) {
            if (end - begin > max_insertion_sort_size) {
                sort_items(scratch + begin, items + begin, positions, end - begin, depth + 1,
                           worker);
            }
            begin = end;
        }
    }
    for_each_chunk(size, worker, [=](std::size_t begin, std::size_t end) {
        insert_items(scratch, items, begin, end);
    });
}

}  // namespace sort_detail

// Sorts stably by ascending `.key`. No key is NaN, and `size` is below 2^32. Pass a `worker`, which
// is polled for cancellation, unless `size` is bounded by about a million.
template <class Item>
void sort_by_key(Item* items, std::size_t size, Worker* worker = nullptr) {
    if (size <= sort_detail::max_insertion_sort_size) {
        return sort_detail::insert_items(items, items, 0, size);
    }
    // Fronts are often stored in order. For other input, each test ends within a few items.
    const auto is_ascent = [](const Item& a, const Item& b) { return a.key < b.key; };
    if (std::is_sorted(items, items + size, is_ascent)) return;
    const auto is_no_descent = [](const Item& a, const Item& b) { return a.key <= b.key; };
    if (std::adjacent_find(items, items + size, is_no_descent) == items + size)
        return std::reverse(items, items + size);
    Buffer<Item> scratch(size);
    prefault_pages(scratch, worker);
    Buffer<std::uint32_t> positions(size);
    sort_detail::sort_items(items, scratch.data(), positions.data(), size, 0, worker);
}

// Returns the indices below `size` with their keys, by ascending get_key(index), then by index.
template <class GetKey>
Buffer<KeyedIndex> sort_indices(std::size_t size, GetKey get_key, Worker* worker = nullptr) {
    Buffer<KeyedIndex> items(size);
    for_each_chunk(size, worker, [&](std::size_t begin, std::size_t end) {
        for (std::uint32_t index = begin; index < end; ++index) {
            items[index] = {static_cast<double>(get_key(index)), index};
        }
    });
    sort_by_key(items.data(), size, worker);
    return items;
}

// Counts the ascending `values` that are at most `limit`, by branchless binary search. `size` > 0.
inline std::size_t count_up_to(const double* values, std::size_t size, double limit) {
    std::size_t count = 0;
    for (; size > 1; size -= size / 2) count += values[count + size / 2] <= limit ? size / 2 : 0;
    return count + (values[count] <= limit);
}

}  // namespace evogauge
