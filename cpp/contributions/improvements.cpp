// The improvement of each candidate, by the method that suits their count. A few candidates scan
// the points. More get one exclusive region each, from a tree. If those regions overlap many
// points, it is faster to decompose the non-dominated region into boxes once.
#include <algorithm>
#include <optional>

#include "boxes/box_index.hpp"
#include "contributions/contributions.hpp"
#include "contributions/exclusive_region.hpp"
#include "contributions/improvement_2d.hpp"
#include "contributions/parallel_loop.hpp"
#include "hypervolume/inside.hpp"

namespace evogauge::contributions {
namespace {

// Returns the improvement in one pass over `points`. As in ExclusiveRegion, a point that is worse
// in one objective alone shrinks the box, which soon excludes nearly all later points.
double compute_improvement_by_scan(const double* candidate, Points points, const double* ref,
                                   Worker& worker) {
    const std::size_t dim = points.dim;
    double upper[hypervolume::max_objectives];
    std::copy_n(ref, dim, upper);
    Buffer<double> overlapping_rows;
    // Strided passes shrink the box early even if the points are sorted.
    constexpr std::size_t stride = 16, block_size = 16;
    for (std::size_t pass = 0; pass < stride; ++pass) {
        for (std::size_t first = pass * block_size; first < points.size;
             first += stride * block_size) {
            worker.poll_cancellation(block_size * dim);
            for (std::size_t row = first; row < std::min(first + block_size, points.size); ++row) {
                const double* point = points[row];
                if (!hypervolume::is_inside(point, upper, dim)) continue;
                std::size_t worse_count = 0, objective = 0;
                for (std::size_t j = 0; j < dim; ++j) {
                    worse_count += point[j] > candidate[j];
                    objective = point[j] > candidate[j] ? j : objective;
                }
                if (worse_count == 0) return 0;
                if (worse_count == 1) {
                    upper[objective] = point[objective];
                } else {
                    overlapping_rows.insert(overlapping_rows.end(), point, point + dim);
                }
            }
        }
    }
    const DynamicTree tree({overlapping_rows.data(), overlapping_rows.size() / dim, dim}, {}, 1,
                           worker);
    return ExclusiveRegion(tree, candidate, upper, worker).compute_volume();
}

// Returns the approximate nanoseconds for the exclusive regions of all candidates, from a sample.
double estimate_total_cost(Points candidates, const DynamicTree& tree, const double* ref,
                           Worker& worker) {
    const std::size_t sample_count = std::min<std::size_t>(candidates.size / 8, 32);
    double cost = 0;
    for (std::size_t i = 0; i < sample_count; ++i) {
        const double* candidate = candidates[i * candidates.size / sample_count];
        cost += ExclusiveRegion(tree, candidate, ref, worker).estimate_volume_cost();
    }
    return cost * static_cast<double>(candidates.size) / static_cast<double>(sample_count);
}

}  // namespace

void compute_improvements(Points candidates, Points points, const double* ref, double* out,
                          Worker& worker) {
    const auto evaluate_candidates = [&](double cost, auto compute_improvement) {
        const double fraction = 1.0 / static_cast<double>(candidates.size);
        for_each_point(candidates.size, cost, worker, [&](std::size_t i, Worker& task_worker) {
            const bool is_inside = hypervolume::is_inside(candidates[i], ref, points.dim);
            out[i] = is_inside ? compute_improvement(candidates[i], task_worker) : 0;
            task_worker.add_progress(fraction);
        });
    };
    constexpr std::size_t max_scanning_candidates = 7, min_filtering_candidates = 64;
    if (candidates.size <= max_scanning_candidates) {
        const double cost = estimate_region_cost(points.size, points.dim) +
                            static_cast<double>(points.size * points.dim);
        return evaluate_candidates(cost, [&](const double* candidate, Worker& task_worker) {
            return compute_improvement_by_scan(candidate, points, ref, task_worker);
        });
    }
    hypervolume::InsidePoints inside(points, ref, worker);
    if (points.dim == 2 || candidates.size >= min_filtering_candidates)
        inside.remove_dominated(worker);
    const Points front = inside.get_points();
    if (points.dim == 2) {
        const ImprovementIndex index(front, ref, worker);
        return evaluate_candidates(100, [&](const double* candidate, Worker&) {
            return index.compute_improvement(candidate);
        });
    }
    const DynamicTree tree(front, {}, candidates.size, worker);
    const double total_cost = estimate_total_cost(candidates, tree, ref, worker);
    const auto index = boxes::BoxIndex::try_build(front, ref, candidates.size, total_cost, worker);
    const double cost =
        index ? index->estimate_query_cost() : estimate_region_cost(front.size, front.dim);
    evaluate_candidates(cost, [&](const double* candidate, Worker& task_worker) {
        const auto volume = index ? index->compute_volume(candidate, task_worker) : std::nullopt;
        return volume ? *volume
                      : ExclusiveRegion(tree, candidate, ref, task_worker).compute_volume();
    });
}

}  // namespace evogauge::contributions
