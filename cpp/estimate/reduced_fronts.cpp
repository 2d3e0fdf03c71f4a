#include "estimate/reduced_fronts.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "hypervolume/median_split.hpp"

namespace evogauge::estimate {
namespace {

using hypervolume::ReferenceOffsets;

constexpr std::size_t max_grid_dim = 5;
constexpr std::size_t first_reduced_size = 2000;
constexpr std::size_t min_reduction_factor = 6;
// The limits on the ratio of the sizes in successive calls.
constexpr double min_size_growth = 1.3;
constexpr double max_size_growth = 16;
// The time of an exact volume grows at most with about this power of the size.
constexpr double time_exponent = 1.25;

ReferenceOffsets subsample_offsets(const ReferenceOffsets& offsets, std::size_t size,
                                   Worker& worker) {
    ReferenceOffsets subset(size, offsets.dim);
    for (std::size_t i = 0; i < size; ++i) {
        worker.poll_cancellation(20);
        std::copy_n(offsets[i * offsets.size / size], offsets.dim, subset[i]);
    }
    return subset;
}

// The componentwise maximum of the rows in each cell of a grid over all axes but the first. The
// grid spans `sample`, and has `side` cells on each axis.
ReferenceOffsets merge_grid_cells(const ReferenceOffsets& offsets, const ReferenceOffsets& sample,
                                  double side, Worker& worker) {
    const std::size_t dim = offsets.dim;
    double lows[max_grid_dim], scales[max_grid_dim];
    std::size_t cell_count = 1;
    for (std::size_t j = 1; j < dim; ++j, cell_count *= static_cast<std::size_t>(side)) {
        double low = HUGE_VAL, high = 0;
        for (std::size_t i = 0; i < sample.size; ++i) {
            low = std::min(low, sample[i][j]);
            high = std::max(high, sample[i][j]);
        }
        lows[j] = low;
        scales[j] = std::isfinite(side / (high - low)) ? side / (high - low) : 0;
    }
    ReferenceOffsets cells(cell_count, dim);
    std::fill(cells.values.begin(), cells.values.end(), 0.0);
    for (std::size_t i = 0; i < offsets.size; ++i) {
        worker.poll_cancellation(4 * dim);
        const double* row = offsets[i];
        std::size_t cell = 0;
        for (std::size_t j = 1; j < dim; ++j) {
            const double position = std::clamp((row[j] - lows[j]) * scales[j], 0.0, side - 1);
            cell = cell * static_cast<std::size_t>(side) + static_cast<std::size_t>(position);
        }
        for (std::size_t j = 0; j < dim; ++j) cells[cell][j] = std::max(cells[cell][j], row[j]);
    }
    cells.size = 0;
    for (std::size_t cell = 0; cell < cell_count; ++cell) {
        if (cells[cell][0] == 0) continue;
        if (cells.size < cell) std::copy_n(cells[cell], dim, cells[cells.size]);
        ++cells.size;
    }
    return cells;
}

}  // namespace

std::size_t ReducedFronts::select_size(double available_seconds) const {
    const std::size_t max_size =
        std::min<std::size_t>(front_.offsets.size / min_reduction_factor, 1'000'000);
    if (size_ == 0) return max_size >= first_reduced_size ? first_reduced_size : 0;
    const double time_growth = std::max(available_seconds - pass_seconds_, 0.0) / exact_seconds_;
    const double growth = std::min({std::pow(time_growth, 1 / time_exponent), max_size_growth,
                                    static_cast<double>(max_size) / static_cast<double>(size_)});
    return growth >= min_size_growth ? static_cast<std::size_t>(growth * static_cast<double>(size_))
                                     : 0;
}

std::optional<NodeBounds> ReducedFronts::refine_bounds(double time_limit, Worker& worker) {
    const ReferenceOffsets& offsets = front_.offsets;
    const double start_seconds = worker.get_elapsed_seconds();
    const std::size_t size = select_size(time_limit - start_seconds);
    if (offsets.dim < 2 || offsets.dim > max_grid_dim || size == 0) return std::nullopt;
    size_ = size;
    // A subset is closer to the volume than a grid of its size, half of whose cells are empty.
    const ReferenceOffsets subset = subsample_offsets(offsets, size / 3, worker);
    const double side = std::pow(2 * size, 1.0 / static_cast<double>(offsets.dim - 1));
    const ReferenceOffsets envelope = merge_grid_cells(offsets, subset, std::floor(side), worker);
    pass_seconds_ = worker.get_elapsed_seconds() - start_seconds;

    const auto compute_exact_volume = [&](const ReferenceOffsets& reduced) {
        // The fixed-point sum has no room for boxes far larger than those of the points.
        for (std::size_t i = 0; i < reduced.size; ++i) {
            const double volume =
                std::accumulate(reduced[i], reduced[i + 1], 1.0, std::multiplies());
            if (volume > 0x1p20 * front_.max_box_volume) return HUGE_VAL;
        }
        const double scale = front_.get_fixed_point_scale();
        return static_cast<double>(compute_volume(reduced, {&worker, scale})) / scale;
    };
    const NodeBounds bounds{compute_exact_volume(subset), compute_exact_volume(envelope)};
    exact_seconds_ = std::max(worker.get_elapsed_seconds() - start_seconds - pass_seconds_, 1e-6);
    return bounds.add_rounding_error();
}

}  // namespace evogauge::estimate
