// Selects among the three forms of inclusion-exclusion that finish the recursion. The thresholds
// were fitted by timing.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "hypervolume/bucket_elimination.hpp"
#include "hypervolume/inclusion_exclusion.hpp"
#include "hypervolume/small_front.hpp"
#include "hypervolume/zeta_transform.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::hypervolume {

// Up to this point count, plain inclusion-exclusion is faster than one more split.
constexpr std::size_t get_max_plain_size(std::size_t dim) {
    if (dim > max_mask_objectives) return max_subset_points;
    return dim < 7 ? 9 : dim < 15 ? 10 : dim < 30 ? 11 : 12;
}

// The volume that a `front` of 1 to `max_subset_points` points covers, by plain
// inclusion-exclusion.
double compute_plain_volume(const RankedFront& front, Worker& worker);

class LeafSolver {
public:
    // For the subsets of `front`.
    LeafSolver(const RankedFront& front, Worker& worker);

    // Tries to compute the volume that 1 to `max_elimination_points` `selected` rows cover inside
    // `box`. Returns false if a split is expected to be faster.
    template <class Count>
    [[gnu::always_inline]] bool try_solve(const PointRows& rows, std::uint64_t selected,
                                          const MutableBox& box, Count count_short_coordinates,
                                          double& volume) const {
        const std::size_t size = std::popcount(selected);
        const Limits limits = limits_[size];
        worker_.poll_cancellation(40 * rows.dim);
        // With more short coordinates, a plan is nearly always too costly.
        if (limits.max_plan_cost > 0 && count_short_coordinates() <= limits.max_short_count &&
            try_bucket_elimination(rows, selected, box, limits.max_plan_cost, scratch_, volume))
            return true;
        if (limits.uses_zeta && try_zeta_transform(rows, selected, box, zeta_table_, volume))
            return true;
        if (size > max_plain_size_) return false;
        volume = compute_inclusion_exclusion(rows.values, rows.width, rows.dim, selected,
                                             box.get_view());
        return true;
    }

private:
    struct Limits {
        std::uint16_t max_plan_cost;
        std::uint16_t max_short_count;
        bool uses_zeta;
    };

    Limits limits_[max_elimination_points + 1] = {};  // by point count
    std::size_t max_plain_size_;
    double* scratch_;
    double* zeta_table_;
    Worker& worker_;
};

}  // namespace evogauge::hypervolume
