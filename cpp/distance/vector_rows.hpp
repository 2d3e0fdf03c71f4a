#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/simd.hpp"

namespace evogauge {

// A view of rows that can be loaded as whole vectors. The last rows are copied and zero-padded, so
// that no load is out of bounds.
class VectorRows {
public:
    explicit VectorRows(Points points)
        : points_(points),
          first_copied_(points.size - std::min(points.size, (lanes + points.dim - 2) / points.dim)),
          copied_((points.size - first_copied_) * points.dim + lanes, 0.0) {
        std::copy(points[first_copied_], points[points.size], copied_.begin());
    }

    std::size_t size() const { return points_.size; }
    std::size_t get_uncopied_count() const { return first_copied_; }
    const double* operator[](std::size_t row) const {
        if (row < first_copied_) [[likely]]
            return points_[row];
        return copied_.data() + (row - first_copied_) * points_.dim;
    }

private:
    static constexpr std::size_t lanes = simd::lanes<double>;

    Points points_;
    std::size_t first_copied_;
    Buffer<double> copied_;
};

// Calls function(test_row), where test_row(row) tells whether compare(operand, values), a
// comparison of vectors, holds in any lane of the row. `operands` is padded to whole vectors. With
// few vectors, the operands stay in registers.
template <std::size_t Count = 1>
auto apply_row_test(std::span<const double> operands, auto compare, auto function) {
    constexpr std::size_t max_unrolled_count = 4, lanes = simd::lanes<double>;
    if constexpr (Count < max_unrolled_count) {
        if (operands.size() > Count * lanes)
            return apply_row_test<Count + 1>(operands, compare, function);
    }
    std::array<simd::Doubles, Count> vectors;
    for (std::size_t i = 0; i < Count; ++i) vectors[i] = simd::load(&operands[i * lanes]);
    return function([=](const double* row) {
        auto mask = compare(vectors[0], simd::load(row));
        for (std::size_t i = 1; i < Count; ++i)
            mask |= compare(vectors[i], simd::load(row + i * lanes));
        if constexpr (Count == max_unrolled_count) {
            for (std::size_t k = Count * lanes; k < operands.size(); k += lanes)
                mask |= compare(simd::load(&operands[k]), simd::load(row + k));
        }
        return simd::get_less_mask(mask, decltype(mask){}) != 0;
    });
}

}  // namespace evogauge
