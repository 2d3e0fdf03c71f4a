// Batcher's odd-even merge sort (1968) for any element count. Its comparisons do not depend on the
// data, so on rows of vectors it sorts every lane at once.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <utility>

namespace evogauge {

// Calls compare_exchange(i, k), with i < k, for each comparator of the network for `size` elements.
// This is the merge exchange of Knuth's The Art of Computer Programming, section 5.2.2.
template <class CompareExchange>
constexpr void for_each_comparator(std::size_t size, CompareExchange compare_exchange) {
    const std::size_t half = std::bit_ceil(size) / 2;
    for (std::size_t bit = half; bit > 0; bit /= 2) {
        for (std::size_t limit = half, first = 0, distance = bit;;) {
            // The indices with that `bit` equal to `first`.
            for (std::size_t i = 0; (i | first) + distance < size; i = ((i | bit) + 1) & ~bit)
                compare_exchange(i | first, (i | first) + distance);
            if (limit == bit) break;
            distance = limit - bit;
            limit /= 2;
            first = bit;
        }
    }
}

// As `for_each_comparator`, unrolled, so that the elements can stay in registers.
template <std::size_t Size, class CompareExchange>
[[gnu::always_inline]] inline void unroll_comparators(CompareExchange compare_exchange) {
    struct Network {
        std::array<std::pair<std::size_t, std::size_t>, Size * Size / 2> pairs{};
        std::size_t count = 0;
    };
    static constexpr Network network = [] {
        Network result;
        for_each_comparator(
            Size, [&](std::size_t i, std::size_t k) { result.pairs[result.count++] = {i, k}; });
        return result;
    }();
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        (compare_exchange(network.pairs[Index].first, network.pairs[Index].second), ...);
    }(std::make_index_sequence<network.count>());
}

}  // namespace evogauge
