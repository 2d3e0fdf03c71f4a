// The improvement of a set is the sum of what each member adds to the points and to the members
// before it. All terms are positive, and a set of q needs q exclusive regions, not 2^q subsets.
#include "boxes/joint_improvement.hpp"

#include <algorithm>

#include "contributions/exclusive_region.hpp"
#include "contributions/parallel_loop.hpp"
#include "hypervolume/inside.hpp"

namespace evogauge::boxes {
namespace {

using contributions::DynamicTree;
using contributions::no_id;

double compute_set_improvement(Points members, const DynamicTree& tree, const double* ref,
                               Worker& worker) {
    const std::size_t dim = members.dim;
    DynamicTree earlier_members(dim);
    Buffer<contributions::PointId> erased_ids;
    double upper[hypervolume::max_objectives];
    double total = 0;
    for (std::size_t i = 0; i < members.size; ++i) {
        const double* member = members[i];
        worker.poll_cancellation(20 + dim);
        std::copy_n(ref, dim, upper);
        if (!hypervolume::is_inside(member, ref, dim)) continue;
        if (!tree.shrink_box(member, upper, no_id, worker) ||
            !earlier_members.shrink_box(member, upper, no_id, worker))
            continue;
        Buffer<double> others = tree.find_overlapping_points(member, upper, no_id, worker);
        const auto other_members =
            earlier_members.find_overlapping_points(member, upper, no_id, worker);
        others.insert(others.end(), other_members.begin(), other_members.end());
        const DynamicTree local_tree({others.data(), others.size() / dim, dim}, {}, 1, worker);
        total += contributions::ExclusiveRegion(local_tree, member, upper, worker).compute_volume();
        if (i + 1 == members.size) break;
        earlier_members.prepare_insertion(member, worker);
        earlier_members.erase_covered(member, erased_ids);
        earlier_members.insert_point(member, static_cast<contributions::PointId>(i));
    }
    return total;
}

}  // namespace

void compute_joint_improvements(Points candidates, std::size_t set_count, Points points,
                                const double* ref, double* out, Worker& worker) {
    if (set_count == 0) return;
    const std::size_t set_size = candidates.size / set_count;
    hypervolume::InsidePoints inside(points, ref, worker);
    inside.remove_dominated(worker);
    const Points front = inside.get_points();
    const DynamicTree tree(front, {}, candidates.size, worker);
    const double member_cost =
        contributions::estimate_region_cost(front.size + set_size, front.dim);
    contributions::for_each_point(
        set_count, 1 + member_cost * static_cast<double>(set_size), worker,
        [&](std::size_t i, Worker& task_worker) {
            const Points members{candidates[i * set_size], set_size, candidates.dim};
            out[i] = compute_set_improvement(members, tree, ref, task_worker);
            task_worker.add_progress(1.0 / static_cast<double>(set_count));
        });
}

}  // namespace evogauge::boxes
