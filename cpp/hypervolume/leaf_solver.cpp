#include "hypervolume/leaf_solver.hpp"

#include <algorithm>

namespace evogauge::hypervolume {
namespace {

// It is per thread because allocating it takes longer than a small front. Nothing can reenter
// while it is in use.
struct LeafScratch {
    Buffer<double> elimination = Buffer<double>(elimination_scratch_size);
    Buffer<double> zeta_table = Buffer<double>(std::size_t{1} << max_zeta_points, 1.0);
};

// Products of small integers are exact, but their ratios are not. The upper corner is the sample.
bool has_short_significands(const RankedFront& front) {
    std::uint64_t bits = 0;
    for (const Axis& axis : front.axes)
        bits |= std::bit_cast<std::uint64_t>(axis.values[axis.high]);
    for (std::size_t j = 0; j < front.dim; ++j)
        bits |= std::bit_cast<std::uint64_t>(front.axes[j].values[front.get_column(j)[0]]);
    return static_cast<std::uint32_t>(bits) == 0;
}

}  // namespace

double compute_plain_volume(const RankedFront& front, Worker& worker) {
    worker.poll_cancellation((front.dim << front.size) / 16);
    constexpr std::size_t max_width = get_padded_width(max_objectives);
    alignas(cache_line) double rows[max_subset_points * max_width];
    alignas(cache_line) double low[max_width];
    alignas(cache_line) double high[max_width];
    const std::size_t width = get_padded_width(front.dim);
    write_values(front, rows, width, low, high);
    return compute_inclusion_exclusion(rows, width, front.dim, make_prefix_mask(front.size),
                                       {low, high});
}

LeafSolver::LeafSolver(const RankedFront& front, Worker& worker) : worker_(worker) {
    thread_local LeafScratch scratch;
    scratch_ = scratch.elimination.data();
    zeta_table_ = scratch.zeta_table.data();
    const std::size_t dim = front.dim;
    max_plain_size_ = get_max_plain_size(dim);
    const bool allows_zeta = dim >= 7 && !has_short_significands(front);
    for (std::size_t size = min_elimination_points; size <= max_elimination_points; ++size) {
        Limits& limits = limits_[size];
        limits.uses_zeta = allows_zeta && size >= min_zeta_points && size <= max_zeta_points;
        if (dim < 7 || (limits.uses_zeta && size < max_zeta_points)) continue;
        // The cost of the alternative: the transform, plain inclusion-exclusion or a split.
        limits.max_plan_cost = static_cast<std::uint16_t>(
            limits.uses_zeta ? 6000
                             : std::min<std::size_t>({(dim << size) * 3 / 8, 80 * dim * dim + 4000,
                                                      max_elimination_cost}));
        limits.max_short_count = static_cast<std::uint16_t>(
            limits.uses_zeta ? 36 + dim * 17 / 10 : 20 + dim * (79 - 3 * size) / 10);
    }
}

}  // namespace evogauge::hypervolume
