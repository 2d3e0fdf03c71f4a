// Vectors of sixteen 16-bit integers on every SIMD level. With 16-byte registers, compilers split
// the arithmetic operators well but not comparisons or broadcasts, so those are functions here.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "support/simd_bits.hpp"

namespace evogauge::simd {

using Uint16x16 = Vec<std::uint16_t, 32>;

struct Halves {
    Vec<std::int16_t, 16> low, high;
};

// Applies `operation` to each register of `a` and `b`, viewed as signed integers.
template <class Operation>
inline Uint16x16 map_registers(Uint16x16 a, Uint16x16 b, Operation operation) {
    if constexpr (bytes >= sizeof a) {
        using Register = Vec<std::int16_t, sizeof a>;
        return Uint16x16(operation(Register(a), Register(b)));
    } else {
        const auto x = std::bit_cast<Halves>(a);
        const auto y = std::bit_cast<Halves>(b);
        return std::bit_cast<Uint16x16>(Halves{operation(x.low, y.low), operation(x.high, y.high)});
    }
}

inline Uint16x16 load_16(const void* source) {
    Uint16x16 vector;
    std::memcpy(&vector, source, sizeof vector);
    return vector;
}

inline void store_16(void* destination, Uint16x16 vector) {
    std::memcpy(destination, &vector, sizeof vector);
}

inline Uint16x16 broadcast_16(unsigned value) {
    return map_registers(Uint16x16{}, Uint16x16{}, [value](auto zero, auto) {
        return zero + static_cast<std::int16_t>(value);
    });
}

// All bits of a lane are set where `a` == `b`.
inline Uint16x16 compare_equal(Uint16x16 a, Uint16x16 b) {
    return map_registers(a, b, [](auto x, auto y) { return x == y; });
}

// All bits of a lane are set where `a` < `b` as signed integers.
inline Uint16x16 compare_less(Uint16x16 a, Uint16x16 b) {
    return map_registers(a, b, [](auto x, auto y) { return x < y; });
}

inline Uint16x16 min_signed(Uint16x16 a, Uint16x16 b) {
    return map_registers(a, b, [](auto x, auto y) { return min(x, y); });
}

inline Uint16x16 max_signed(Uint16x16 a, Uint16x16 b) {
    return map_registers(a, b, [](auto x, auto y) { return max(x, y); });
}

// 2 to the power of each lane, which is below 16.
inline Uint16x16 get_powers_of_two(Uint16x16 exponents) {
#if defined(__AVX2__) && !defined(__AVX512F__)
    const __m256i powers = _mm256_setr_epi64x(0x8040201008040201, 0, 0x8040201008040201, 0);
    return Uint16x16(_mm256_shuffle_epi8(powers, __m256i((exponents | exponents << 8) ^ 0x800)));
#elif defined(__SSE2__) && !defined(__AVX512F__)
    return map_registers(exponents, exponents, [](auto x, auto) {
        auto powers = (x & 1) + 1;
        powers = (x & 2) != 0 ? powers << 2 : powers;
        powers = (x & 4) != 0 ? powers << 4 : powers;
        return (x & 8) != 0 ? powers << 8 : powers;
    });
#else
    return broadcast_16(1) << exponents;
#endif
}

// Bit i is the highest bit of lane i.
inline unsigned get_sign_mask(Uint16x16 a) {
#if defined(__AVX2__)
    const __m128i packed = _mm_packs_epi16(_mm256_castsi256_si128(__m256i(a)),
                                           _mm256_extracti128_si256(__m256i(a), 1));
    return static_cast<unsigned>(_mm_movemask_epi8(packed));
#else
    const auto halves = std::bit_cast<Halves>(a);
    return static_cast<unsigned>(pack_sign_bits(halves.low, halves.high));
#endif
}

// The sign mask of `low`, followed by that of `high`.
inline std::uint64_t get_sign_masks(Uint16x16 low, Uint16x16 high) {
#if defined(__AVX2__)
    const __m256i packed = _mm256_packs_epi16(__m256i(low), __m256i(high));
    return static_cast<unsigned>(_mm256_movemask_epi8(_mm256_permute4x64_epi64(packed, 0xD8)));
#else
    return get_sign_mask(low) | get_sign_mask(high) << 16;
#endif
}

// For each lane, the number of lanes that are greater, as signed integers.
inline Uint16x16 count_greater_lanes(Uint16x16 a) {
    Uint16x16 counts{};
#ifdef __AVX2__
    // Rotations within each half, and then of the swapped halves, pair each lane with all others.
    const auto count_rotations = [&]<int... Shift>(__m256i other,
                                                   std::integer_sequence<int, Shift...>) {
        counts -= (compare_less(a, Uint16x16(_mm256_alignr_epi8(other, other, 2 * Shift))) + ...);
    };
    count_rotations(__m256i(a), std::integer_sequence<int, 1, 2, 3, 4, 5, 6, 7>());
    count_rotations(_mm256_permute4x64_epi64(__m256i(a), 0x4E),
                    std::make_integer_sequence<int, 8>());
#else
    for (std::size_t i = 0; i < 16; ++i) counts -= compare_less(a, broadcast_16(a[i]));
#endif
    return counts;
}

// The minimum lane.
inline unsigned find_minimum(Uint16x16 a) {
    using Half = Vec<std::uint16_t, 16>;
#ifdef __AVX2__
    const Half minima = min(Half(_mm256_castsi256_si128(__m256i(a))),
                            Half(_mm256_extracti128_si256(__m256i(a), 1)));
    return _mm_cvtsi128_si32(_mm_minpos_epu16(__m128i(minima))) & 0xFFFF;
#else
    const auto halves = std::bit_cast<Halves>(a);
    return reduce_min(min(Half(halves.low), Half(halves.high)));
#endif
}

}  // namespace evogauge::simd
