// Once they are clipped to the box of one point, most of its neighbors cover each other. Each pass
// keeps the remaining row with the largest box, and removes the rows below it. The passes end when
// they cost more than ranking the removed rows would have, so the time is O(n d).
#include "contributions/covered_rows.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "support/simd.hpp"

namespace evogauge::contributions {

hypervolume::ReferenceOffsets remove_covered_rows(const hypervolume::ReferenceOffsets& rows,
                                                  const double* low, Worker& worker) {
    using simd::Doubles;
    constexpr std::size_t lane_count = simd::lanes<double>, block_vectors = 4;
    constexpr std::size_t block_rows = block_vectors * lane_count;
    // Ranking a row costs as much as this many tests of a row.
    constexpr std::ptrdiff_t tests_per_ranked_row = 20 * lane_count, initial_pass_count = 3;
    constexpr double removed = -1;
    const std::size_t dim = rows.dim, size = round_up(rows.size, block_rows);

    // Each block has a column per axis, and then the volumes.
    const std::size_t block_stride = (dim + 1) * block_rows;
    Buffer<double> storage(size * (dim + 1));
    const auto get_column = [&, blocks = storage.data()](std::size_t row, std::size_t axis) {
        return blocks + row / block_rows * block_stride + axis * block_rows + row % block_rows;
    };
    std::size_t pivot = 0;
    double max_volume = removed;
    for (std::size_t row = 0; row < size; ++row) {
        const double* values = rows[std::min(row, rows.size - 1)];
        double volume = 1;
        for (std::size_t j = 0; j < dim; ++j) volume *= (*get_column(row, j) = values[j]) - low[j];
        *get_column(row, dim) = row < rows.size ? volume : removed;
        pivot = volume > max_volume ? row : pivot;
        max_volume = std::max(max_volume, volume);
    }

    hypervolume::ReferenceOffsets result(rows.size, dim);
    result.size = 0;
    const auto pass_cost = static_cast<std::ptrdiff_t>(size);
    auto remaining_count = static_cast<std::ptrdiff_t>(rows.size);
    for (std::ptrdiff_t budget = initial_pass_count * pass_cost;
         remaining_count > 0 && budget > 0;) {
        worker.poll_cancellation(size * dim / lane_count);
        const double* pivot_values = rows[pivot];
        std::copy_n(pivot_values, dim, result[result.size++]);
        Doubles max_volumes = simd::broadcast(removed);
        simd::Vec<std::int64_t> max_rows{}, negated_counts{};
        for (std::size_t first = 0; first < size; first += block_rows) {
            double* column = get_column(first, 0);
            simd::Vec<std::int64_t> is_above[block_vectors] = {};
            for (std::size_t j = 0; j < dim; ++j, column += block_rows) {
                for (std::size_t i = 0; i < block_vectors; ++i)
                    is_above[i] |= simd::load(column + i * lane_count) > pivot_values[j];
            }
            for (std::size_t i = 0; i < block_vectors; ++i, column += lane_count) {
                const Doubles volumes = is_above[i] ? simd::load(column) : simd::broadcast(removed);
                simd::store(column, volumes);
                negated_counts += volumes > removed;
                const auto first_row = static_cast<std::int64_t>(first + i * lane_count);
                max_rows = volumes > max_volumes ? simd::broadcast(first_row) : max_rows;
                max_volumes = simd::max(max_volumes, volumes);
            }
        }
        const std::size_t lane = std::countr_one(
            simd::get_less_mask(max_volumes, simd::broadcast(simd::reduce_max(max_volumes))));
        pivot = max_rows[lane] + lane;
        const std::ptrdiff_t count = -simd::reduce_sum(negated_counts);
        budget += tests_per_ranked_row * (remaining_count - count - 1) - pass_cost;
        remaining_count = count;
    }
    for (std::size_t row = 0; row < rows.size && remaining_count > 0; ++row) {
        if (*get_column(row, dim) > removed) std::copy_n(rows[row], dim, result[result.size++]);
    }
    return result;
}

}  // namespace evogauge::contributions
