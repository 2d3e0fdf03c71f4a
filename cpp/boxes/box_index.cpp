// The boxes of the decomposition, in blocks of similar upper corners. A query skips each block
// whose maxima are not above the point, and sums the intersections with the other boxes. All terms
// are positive. For b boxes, a query takes O(b d) at worst, and much less near the front.
#include "boxes/box_index.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "distance/partition.hpp"
#include "support/simd.hpp"

namespace evogauge::boxes {
namespace {

constexpr std::size_t index_lanes = simd::lanes<double>;
constexpr std::size_t boxes_per_block = 32;
// The corners take 16 bytes per value, twice over during construction.
constexpr double max_indexed_values = 4e6;
// In nanoseconds per box and axis.
constexpr double build_cost_per_value = 40, query_cost_per_value = 0.05;
// While no side exceeds 2^(this / dim), no product overflows, and no underflow matters to a volume
// of at least `min_accurate_volume`.
constexpr double max_volume_exponent = 300, min_accurate_volume = 0x1p-600;

}  // namespace

std::optional<BoxIndex> BoxIndex::try_build(Points front, const double* ref,
                                            std::size_t query_count, double max_cost,
                                            Worker& worker) {
    const std::size_t dim = front.dim;
    const double value_cost =
        build_cost_per_value + query_cost_per_value * static_cast<double>(query_count);
    const auto max_box_count =
        static_cast<std::size_t>(std::min(max_cost / value_cost, max_indexed_values)) / dim;
    // A typical front has more boxes than this.
    if (max_box_count <= front.size << std::min<std::size_t>(dim - 1, 8) >> 1) return std::nullopt;
    const Buffer<double> ideal(dim, -infinity);
    const Decomposition decomposition(front, ideal.data(), ref, worker);
    const std::size_t count = decomposition.count_boxes(max_box_count, worker);
    if (count > max_box_count) return std::nullopt;
    Buffer<double> lower(count * dim), upper(count * dim);
    decomposition.write_corners(lower.data(), upper.data(), 0, worker);
    return BoxIndex({lower.data(), count, dim}, {upper.data(), count, dim}, ref, worker);
}

BoxIndex::BoxIndex(Points lower, Points upper, const double* ref, Worker& worker)
    : dim_(lower.dim),
      block_count_((lower.size + boxes_per_block - 1) / boxes_per_block),
      max_side_(std::exp2(max_volume_exponent / static_cast<double>(dim_))),
      ref_(ref, ref + dim_),
      corners_(block_count_ * dim_ * 2 * boxes_per_block, 0.0),
      block_maxima_(round_up(block_count_, index_lanes) * dim_, -infinity) {
    Partition partition(upper, boxes_per_block, SplitRule::cyclic);
    partition.split_to_leaves({0, upper.size, dim_ - 1}, worker, [&](Partition::Range leaf) {
        worker.poll_cancellation(4 * boxes_per_block * dim_);
        const std::size_t block = leaf.begin / boxes_per_block, lane = block % index_lanes;
        for (std::size_t j = 0; j < dim_; ++j) {
            double* column = &corners_[(block * dim_ + j) * 2 * boxes_per_block];
            double& maximum = block_maxima_[(block - lane) * dim_ + j * index_lanes + lane];
            for (std::size_t slot = leaf.begin; slot < leaf.end; ++slot, ++column) {
                column[0] = lower[partition.get_row(slot)][j];
                column[boxes_per_block] = upper[partition.get_row(slot)][j];
                maximum = std::max(maximum, column[boxes_per_block]);
            }
        }
    });
}

double BoxIndex::estimate_query_cost() const {
    return 50 + query_cost_per_value * static_cast<double>(corners_.size()) / 2;
}

std::optional<double> BoxIndex::compute_volume(const double* point, Worker& worker) const {
    using simd::Doubles;
    constexpr std::size_t vector_count = boxes_per_block / index_lanes;
    for (std::size_t j = 0; j < dim_; ++j) {
        if (ref_[j] - point[j] > max_side_) return std::nullopt;
    }
    worker.poll_cancellation(corners_.size() / 16);
    Doubles total{};
    for (std::size_t first = 0; first < block_count_; first += index_lanes) {
        std::uint64_t mask = ~std::uint64_t{0};
        for (std::size_t j = 0; j < dim_; ++j) {
            mask &= simd::get_less_mask(simd::broadcast(point[j]),
                                        simd::load(&block_maxima_[first * dim_ + j * index_lanes]));
        }
        for (; mask != 0; mask &= mask - 1) {
            const double* column =
                &corners_[(first + std::countr_zero(mask)) * dim_ * 2 * boxes_per_block];
            Doubles volumes[vector_count];
            std::fill_n(volumes, vector_count, simd::broadcast(1.0));
            for (std::size_t j = 0; j < dim_; ++j, column += 2 * boxes_per_block) {
                const Doubles value = simd::broadcast(point[j]);
                for (std::size_t i = 0; i < vector_count; ++i) {
                    const Doubles low = simd::max(simd::load(column + i * index_lanes), value);
                    const Doubles high = simd::load(column + boxes_per_block + i * index_lanes);
                    volumes[i] *= simd::max(high - low, Doubles{});
                }
            }
            Doubles block_volume{};
            for (const Doubles volume : volumes) block_volume += volume;
            total += block_volume;
        }
    }
    const double volume = simd::reduce_sum(total);
    return volume >= min_accurate_volume ? std::optional(volume) : std::nullopt;
}

}  // namespace evogauge::boxes
