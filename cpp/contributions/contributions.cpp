// Contributions: a sweep in two and three objectives, and otherwise one exclusive region per point.
#include "contributions/contributions.hpp"

#include <algorithm>

#include "contributions/exclusive_region.hpp"
#include "contributions/parallel_loop.hpp"
#include "contributions/sweeps.hpp"
#include "hypervolume/inside.hpp"

namespace evogauge::contributions {

void compute_contributions(Points points, const double* ref, double* out, Worker& worker) {
    std::fill_n(out, points.size, 0.0);
    if ((points.dim == 2 || points.dim == 3) && sweep_contributions(points, ref, out, worker)) {
        return;
    }
    const hypervolume::InsidePoints inside(points, ref, worker);
    const DynamicTree tree(inside.get_points(), {}, points.size, worker);
    // In leaf order, consecutive queries visit the same nodes.
    const PointList list = tree.collect_points(worker);
    const Points front = list.get_points();
    for_each_point(
        front.size, estimate_region_cost(front.size, front.dim), worker,
        [&](std::size_t i, Worker& task_worker) {
            out[inside.get_row(list.ids[i])] =
                ExclusiveRegion(tree, front[i], ref, task_worker, list.ids[i]).compute_volume();
            task_worker.add_progress(1.0 / static_cast<double>(front.size));
        });
}

}  // namespace evogauge::contributions
