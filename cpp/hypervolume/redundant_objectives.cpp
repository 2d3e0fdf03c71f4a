// On axes that order the points identically, as redundant objectives do, the boxes of the points
// are nested. One axis that holds their products then gives the same volume. A sample of pairs
// excludes most axes in O(1) each; a remaining candidate costs one sort.
#include "hypervolume/redundant_objectives.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "support/simd.hpp"
#include "support/sort.hpp"

namespace evogauge::hypervolume {
namespace {

using AxisArray = std::array<std::uint64_t, round_up(max_objectives, simd::lanes<double>)>;

// For each axis, a hash of the results of comparing the same sampled pairs of points. Returns false
// as soon as all differ.
bool compute_order_signatures(const ReferenceOffsets& offsets, AxisArray& signatures) {
    constexpr std::size_t lanes = simd::lanes<double>;
    constexpr std::size_t pairs_per_round = 16;
    const std::size_t dim = offsets.dim;
    const std::size_t half = offsets.size / 2;
    const std::size_t pair_count = std::min<std::size_t>(half, 64);
    const std::size_t step = half / pair_count;
    std::fill_n(signatures.begin(), round_up(dim, lanes), 0);
    for (std::size_t first_pair = 0; first_pair < pair_count; first_pair += pairs_per_round) {
        const std::size_t end = std::min(pair_count, first_pair + pairs_per_round);
        for (std::size_t j = 0; j < dim; j += lanes) {
            auto hashes = simd::load(&signatures[j]);
            for (std::size_t pair = first_pair; pair < end; ++pair) {
                const auto first = simd::load(offsets[pair * step] + j);
                const auto second = simd::load(offsets[pair * step + half] + j);
                hashes = 3 * hashes + decltype(hashes)((first < second) - (first > second));
            }
            simd::store(&signatures[j], hashes);
        }
        std::size_t match_count = 0;
        for (std::size_t j = 1; j < dim && match_count == 0; ++j)
            match_count = std::count(signatures.begin(), signatures.begin() + j, signatures[j]);
        if (match_count == 0) return false;
    }
    return true;
}

}  // namespace

std::optional<ReferenceOffsets> merge_redundant_objectives(const ReferenceOffsets& offsets,
                                                           Worker& worker) {
    if (offsets.size < 2) return std::nullopt;
    AxisArray signatures;
    if (!compute_order_signatures(offsets, signatures)) return std::nullopt;
    AxisArray merged_axes;
    constexpr std::uint64_t unassigned = max_objectives;
    std::fill_n(merged_axes.begin(), offsets.dim, unassigned);
    std::size_t dim = 0;
    for (std::size_t j = 0; j < offsets.dim; ++j) {
        if (merged_axes[j] != unassigned) continue;
        merged_axes[j] = dim++;
        Buffer<KeyedIndex> order;
        for (std::size_t k = j + 1; k < offsets.dim; ++k) {
            if (signatures[k] != signatures[j] || merged_axes[k] != unassigned) continue;
            if (order.empty()) {
                order = sort_indices(
                    offsets.size, [&](std::size_t i) { return offsets[i][j]; }, &worker);
            }
            worker.poll_cancellation(4 * offsets.size);
            const auto is_lower = [&](KeyedIndex a, KeyedIndex b) {
                return offsets[a.index][k] < offsets[b.index][k];
            };
            if (std::is_sorted(order.begin(), order.end(), is_lower))
                merged_axes[k] = merged_axes[j];
        }
    }
    if (dim == offsets.dim) return std::nullopt;

    ReferenceOffsets merged(offsets.size, dim);
    std::fill(merged.values.begin(), merged.values.end(), 1.0);
    for (std::size_t j = 0; j < offsets.dim; ++j) {
        worker.poll_cancellation(2 * offsets.size);
        for (std::size_t i = 0; i < offsets.size; ++i) {
            // An offset must stay positive, even where its product underflows.
            double& product = merged[i][merged_axes[j]];
            product = std::max(product * offsets[i][j], std::numeric_limits<double>::min());
        }
    }
    return merged;
}

}  // namespace evogauge::hypervolume
