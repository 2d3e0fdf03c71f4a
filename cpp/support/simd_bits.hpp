// The part of simd.hpp for vectors of bit masks.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "support/simd.hpp"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

namespace evogauge::simd {

using Words = Vec<std::uint64_t>;

// The index of the lowest set bit of a nonzero `mask`. For `std::countr_zero`, GCC may emit a
// branch on zero.
constexpr std::size_t find_lowest_bit(std::uint64_t mask) {
    return static_cast<unsigned>(__builtin_ctzll(mask));
}

// As `get_less_mask`, for eight 16-bit integers on any level.
inline unsigned get_less_mask_128(Vec<std::int16_t, 16> a, Vec<std::int16_t, 16> b) {
#ifdef __SSE2__
    return static_cast<unsigned>(_mm_movemask_epi8(_mm_packs_epi16(__m128i(a < b), __m128i{})));
#else
    return static_cast<unsigned>(get_less_mask(a, b));
#endif
}

// Bit i is set where lane i is not 0.
inline unsigned get_nonzero_mask(Words a) {
#ifdef __AVX512F__
    return static_cast<unsigned>(widen_mask(_mm512_test_epi64_mask(__m512i(a), __m512i(a))));
#else
    const Vec<std::int64_t> zero = a == 0;
    return static_cast<unsigned>(get_less_mask(zero, Vec<std::int64_t>{})) ^
           ((1U << lanes<double>)-1);
#endif
}

// The index of the first lane that is not 0, or the lane count if there is none.
inline std::size_t find_nonzero_lane(Words a) {
    return find_lowest_bit((get_nonzero_mask(a) ^ ((1U << lanes<double>)-1)) + 1);
}

// `a` with its last lane copied to lane `index`.
inline Vec<std::int16_t, 16> copy_last_lane(Vec<std::int16_t, 16> a, std::size_t index) {
    using Lanes = decltype(a);
#ifdef __AVX2__
    alignas(16) static constexpr auto shuffles = [] {
        std::array<std::array<std::uint8_t, 16>, 8> table{};
        for (unsigned i = 0; i < 8 * 16; ++i)
            table[i / 16][i % 16] = i % 16 / 2 == i / 16 ? 14 + i % 2 : i % 16;
        return table;
    }();
    return Lanes(_mm_shuffle_epi8(__m128i(a), std::bit_cast<__m128i>(shuffles[index])));
#else
    return iota<std::int16_t, 16>() == static_cast<std::int16_t>(index) ? Lanes{} + a[7] : a;
#endif
}

// The number of set bits in each byte of a vector of unsigned integers.
template <class V>
inline V count_byte_bits(V a) {
    constexpr auto ones = static_cast<Element<V>>(0x0101010101010101);
    [[maybe_unused]] constexpr auto nibbles = static_cast<Element<V>>(ones * 0x0F);
#if defined(__AVX2__)
    const auto count_nibble_bits = [](V indices) {
        const auto table =
            (iota<std::uint64_t, sizeof a>() & 1) * 0x0101010101010101 + 0x0302020102010100;
        if constexpr (sizeof a == 32) {
            return V(_mm256_shuffle_epi8(__m256i(table), __m256i(indices)));
        } else {
            return V(_mm512_shuffle_epi8(__m512i(table), __m512i(indices)));
        }
    };
    return count_nibble_bits(a & nibbles) + count_nibble_bits(a >> 4 & nibbles);
#elif defined(__aarch64__)
    auto registers = std::bit_cast<std::array<uint8x16_t, sizeof a / 16>>(a);
    for (auto& vector : registers) vector = vcntq_u8(vector);
    return std::bit_cast<V>(registers);
#else
    constexpr auto pairs = static_cast<Element<V>>(ones * 0x33);
    a -= a >> 1 & static_cast<Element<V>>(ones * 0x55);
    a = (a & pairs) + (a >> 2 & pairs);
    return (a + (a >> 4)) & nibbles;
#endif
}

// The number of set bits in each lane of 32 or 64 bits.
template <class V>
inline V popcount(V a) {
    V counts = count_byte_bits(a);
#ifdef EVOGAUGE_X86
    using Raw = Vec<long long>;
    if constexpr (sizeof a[0] == 8) return V(EVOGAUGE_X86(sad_epu8)(Raw(counts), Raw{}));
#ifdef __AVX2__
    const auto pair_sums = EVOGAUGE_X86(maddubs_epi16)(Raw(counts), EVOGAUGE_X86(set1_epi8)(1));
    return V(EVOGAUGE_X86(madd_epi16)(pair_sums, EVOGAUGE_X86(set1_epi16)(1)));
#endif
#endif
    for (std::size_t shift = 8; shift < 8 * sizeof a[0]; shift *= 2) counts += counts >> shift;
    return counts & 0xFF;
}

// For each byte, the indices of its set bits in ascending order, one per byte.
inline constexpr auto bit_indices = [] {
    std::array<std::uint64_t, 256> table{};
    for (std::size_t byte = 0; byte < table.size(); ++byte) {
        for (std::uint64_t bit = 8; bit-- > 0;) {
            if (byte >> bit & 1) table[byte] = table[byte] << 8 | bit;
        }
    }
    return table;
}();

// Appends `first` + i for each set bit i of `bits`, which has one bit per 32-bit lane. It may
// write a whole vector.
inline std::uint32_t* append_bit_indices(std::uint64_t bits, std::uint32_t first,
                                         std::uint32_t* out) {
#ifdef __AVX512F__
    const auto indices = __m512i(iota<std::uint32_t>() + first);
    store(out, Vec<std::uint32_t>(_mm512_maskz_compress_epi32(bits, indices)));
#else
    const auto indices = std::bit_cast<Vec<std::uint8_t, 8>>(bit_indices[bits]);
    for (std::size_t i = 0; i < lanes<std::uint32_t>; ++i) out[i] = first + indices[i];
#endif
    return out + std::popcount(bits);
}

}  // namespace evogauge::simd
