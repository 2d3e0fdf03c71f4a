// Splits a large front at the median of one axis, until its parts fit the cache and the direct
// methods. The upper box keeps its own points. The lower box gets its own points and the
// projections of the upper ones. A grid removes most of the rows that a projection dominates.
#include "hypervolume/median_split.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "dominance/dominance.hpp"
#include "hypervolume/dispatch.hpp"
#include "hypervolume/dominance_prefilter.hpp"
#include "hypervolume/inclusion_exclusion.hpp"
#include "hypervolume/ranked.hpp"
#include "hypervolume/redundant_objectives.hpp"
#include "hypervolume/sweeps.hpp"
#include "support/sort.hpp"

namespace evogauge::hypervolume {
namespace {

constexpr std::size_t max_grid_objectives = 5;

// For the sweeps, splitting only adds parallelism and cancellation points, so parts are large.
std::size_t get_max_direct_size(const ReferenceOffsets& input) {
    if (input.dim <= 3) return std::clamp<std::size_t>(input.size / 6, 100'000, 1'000'000);
    if (input.dim == 4) return 12'000;
    return input.dim == 6 ? max_ranked_points / 2 : max_ranked_points;
}

struct CutPlane {
    std::size_t axis;
    double value;
};

// Loops over rows are much faster with a constant length. `Dim` is 0 for any other length.
template <std::size_t Dim>
class HalfExtractor {
public:
    HalfExtractor(const ReferenceOffsets& offsets, Worker& worker)
        : offsets_(offsets), worker_(worker) {}

    ReferenceOffsets extract_upper(CutPlane cut) const {
        return select_rows(
            cut.axis, [cut](const double* row) { return row[cut.axis] > cut.value; },
            [cut](double offset) { return offset - cut.value; });
    }

    ReferenceOffsets extract_lower(CutPlane cut) const {
        Buffer<double> heights;
        const Grid grid = Dim == 0 ? Grid{} : build_projection_grid(cut, heights);
        return select_rows(
            cut.axis, [grid](const double* row) { return Dim == 0 || !grid.is_dominated(row); },
            [cut](double offset) { return std::min(offset, cut.value); });
    }

private:
    // A grid over all axes but the cut one and `height_axis`. A cell holds the maximum height of
    // the projections in or beyond it.
    struct Grid {
        bool is_dominated(const double* row) const {
            return row[height_axis] < heights[get_cell(row) + diagonal_offset];
        }

        std::size_t get_cell(const double* row) const {
            std::size_t index = 0;
            for (std::size_t k = 0; k + 2 < Dim; ++k) {
                const GridAxis& grid_axis = axes[k];
                const double position =
                    std::min((row[grid_axis.axis] - grid_axis.low) * grid_axis.scale, last_cell);
                index += std::max<std::int64_t>(0, static_cast<std::int64_t>(position)) *
                         grid_axis.stride;
            }
            return index;
        }

        struct GridAxis {
            std::size_t axis;
            double low;
            double scale;
            std::size_t stride;
        };
        std::array<GridAxis, max_grid_objectives> axes;
        double last_cell;
        std::size_t height_axis;
        std::size_t diagonal_offset = 0;
        double* heights;
    };

    std::size_t get_dim() const { return Dim == 0 ? offsets_.dim : Dim; }

    // Calls visit_rows(begin, end) on chunks of rows, and polls for cancellation between them.
    template <class Visit>
    void for_each_row_chunk(Visit visit_rows) const {
        constexpr std::size_t chunk_size = 4096;
        for (std::size_t start = 0; start < offsets_.size; start += chunk_size) {
            worker_.poll_cancellation(chunk_size * get_dim());
            visit_rows(offsets_[start], offsets_[std::min(offsets_.size, start + chunk_size)]);
        }
    }

    // The rows that pass `should_keep`, with `axis` mapped. Writing every row avoids a branch.
    template <class Keep, class Move>
    ReferenceOffsets select_rows(std::size_t axis, Keep should_keep, Move map_value) const {
        const std::size_t width = get_dim();
        ReferenceOffsets half(offsets_.size, width);
        double* out = half[0];
        for_each_row_chunk([&](const double* row, const double* end) {
            for (; row != end; row += width) {
                const bool is_kept = should_keep(row);
                std::memcpy(out, row, width * sizeof(double));
                out[axis] = map_value(row[axis]);
                out += is_kept * width;
            }
        });
        half.size = (out - half[0]) / width;
        return half;
    }

    Grid build_projection_grid(CutPlane cut, Buffer<double>& heights) const {
        Grid grid;
        grid.height_axis = (cut.axis + 1) % get_dim();
        const auto count_cells = [](std::size_t resolution) {
            std::size_t cell_count = 1;
            for (std::size_t k = 0; k + 2 < Dim; ++k) cell_count *= resolution;
            return cell_count;
        };
        std::size_t resolution = 2;
        while (resolution < 2048 && count_cells(resolution + 1) <= offsets_.size / 4) ++resolution;
        grid.last_cell = static_cast<double>(resolution - 2);
        std::size_t cell_count = 1;
        for (std::size_t k = 0; k + 2 < Dim; ++k, cell_count *= resolution) {
            const std::size_t axis = (cut.axis + 2 + k) % get_dim();
            double low = HUGE_VAL, high = 0;
            for (std::size_t i = 0; i < offsets_.size; i += 61) {
                low = std::min(low, offsets_[i][axis]);
                high = std::max(high, offsets_[i][axis]);
            }
            const double scale = (grid.last_cell + 1) / (high - low);
            grid.axes[k] = {axis, low, scale * high < 0x1p60 ? scale : 0, cell_count};
            grid.diagonal_offset += cell_count;
        }
        heights.assign(cell_count, 0);
        grid.heights = heights.data();
        for_each_row_chunk([grid, cut, width = get_dim()](const double* row, const double* end) {
            for (; row != end; row += width) {
                // Offsets are positive, so the sign excludes the rows below the cut.
                const double projected_height =
                    std::copysign(row[grid.height_axis], row[cut.axis] - cut.value);
                double& height = grid.heights[grid.get_cell(row)];
                height = std::max(height, projected_height);
            }
        });
        for (std::size_t stride = 1; stride < cell_count; stride *= resolution) {
            for (std::size_t start = 0; start < cell_count; start += stride * resolution) {
                double* slice = grid.heights + start;
                for (std::size_t i = stride * (resolution - 1); i-- > 0;)
                    slice[i] = std::max(slice[i], slice[i + stride]);
            }
        }
        return grid;
    }

    const ReferenceOffsets& offsets_;
    Worker& worker_;
};

// The median of the short coordinates, on the axis that has the most of them in a sample.
std::optional<CutPlane> select_cut(const ReferenceOffsets& offsets, std::size_t depth) {
    constexpr std::size_t sample_size = 255;
    std::optional<CutPlane> best;
    std::ptrdiff_t max_short_count = 0;
    for (std::size_t attempt = 0; attempt < offsets.dim; ++attempt) {
        const std::size_t axis = (depth + attempt) % offsets.dim;
        std::array<double, sample_size> sample;
        for (std::size_t i = 0; i < sample_size; ++i) {
            sample[i] = offsets[i * offsets.size / sample_size][axis];
        }
        std::sort(sample.begin(), sample.end());
        const auto short_count =
            std::lower_bound(sample.begin(), sample.end(), sample.back()) - sample.begin();
        if (short_count <= max_short_count) continue;
        max_short_count = short_count;
        best = CutPlane{axis, sample[(short_count - 1) / 2]};
    }
    return best;
}

ReferenceOffsets remove_dominated(const ReferenceOffsets& offsets, Worker& worker) {
    ReferenceOffsets result(offsets.size, offsets.dim);
    for_each_chunk(offsets.size * offsets.dim, &worker, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) result.values[i] = -offsets.values[i];
    });
    const auto keep_mask =
        find_nondominated({result[0], result.size, result.dim}, Duplicates::keep_first, worker);
    result.size = 0;
    for (std::size_t i = 0; i < offsets.size; ++i) {
        worker.poll_cancellation(offsets.dim);
        if (keep_mask[i]) std::copy_n(offsets[i], offsets.dim, result[result.size++]);
    }
    return result;
}

template <std::size_t Dim = 2>
ReferenceOffsets extract_half(const ReferenceOffsets& offsets, CutPlane cut, bool is_lower,
                              Worker& worker) {
    if constexpr (Dim != 0) {
        if (offsets.dim != Dim)
            return extract_half<(Dim + 1) % (max_grid_objectives + 1)>(offsets, cut, is_lower,
                                                                       worker);
    }
    const HalfExtractor<Dim> extractor(offsets, worker);
    return is_lower ? extractor.extract_lower(cut) : extractor.extract_upper(cut);
}

// `needs_filter` requests the exact dominance filter, where the grid may not shrink the halves.
FixedPointVolume solve_by_halves(const ReferenceOffsets& offsets, RecursionNode node,
                                 std::size_t max_direct_size, std::size_t depth,
                                 bool needs_filter) {
    if (offsets.size == 0) return node.solve_leaf([] { return 0.0; });
    if (offsets.size <= max_direct_size || offsets.dim == 1) {
        if (offsets.dim > 3) return rank_and_compute_volume(offsets, node);
        node.worker->poll_cancellation(20 * offsets.size);
        return node.solve_leaf([&] { return compute_sweep_volume(offsets, *node.worker); });
    }
    const std::optional<CutPlane> cut = select_cut(offsets, depth);
    if (needs_filter || !cut)
        return solve_by_halves(remove_dominated(offsets, *node.worker), node, max_direct_size,
                               depth, false);
    // The lower half also holds the projections of the upper points, so only it has new dominated
    // points. Where those need a filter it comes second, so that a run reaches its first checkpoint
    // sooner. Otherwise the order alternates, so that errors in the costs cancel in the progress.
    const std::size_t lower_index = offsets.dim > max_grid_objectives || depth % 2 == 0 ? 1 : 0;
    const auto get_cost = [&](std::size_t index) {
        const double factor = index == lower_index && offsets.dim > 3 ? 0.2 * (offsets.dim + 3) : 1;
        return 25 * factor * static_cast<double>(offsets.size);
    };
    return node.fork(2, get_cost, [&](std::size_t index, RecursionNode child) {
        const bool is_lower = index == lower_index;
        const ReferenceOffsets half = extract_half(offsets, *cut, is_lower, *child.worker);
        return solve_by_halves(
            half, child, max_direct_size, depth + 1,
            (is_lower && offsets.dim > max_grid_objectives) || half.size > offsets.size * 9 / 10);
    });
}

}  // namespace

FixedPointVolume compute_volume(const ReferenceOffsets& offsets, RecursionNode node) {
    std::optional<ReferenceOffsets> reduced = prefilter_dominated(offsets, *node.worker);
    if (offsets.dim > 3 && offsets.size > max_subset_points) {
        auto merged = merge_redundant_objectives(reduced ? *reduced : offsets, *node.worker);
        if (merged) reduced = std::move(merged);
    }
    const ReferenceOffsets& input = reduced ? *reduced : offsets;
    return solve_by_halves(input, node, get_max_direct_size(input), 0,
                           input.dim > max_grid_objectives);
}

}  // namespace evogauge::hypervolume
