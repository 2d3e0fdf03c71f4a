#pragma once

#include <cmath>
#include <cstddef>

#include "contributions/dynamic_tree.hpp"
#include "hypervolume/reference_offsets.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::contributions {

// The region below `ref` that `point` dominates and the other points do not. All are minimized, and
// no value is NaN or -infinity. `ref` is finite.
class ExclusiveRegion {
public:
    // Ignores the point of `others` with `excluded_id`.
    ExclusiveRegion(const DynamicTree& others, const double* point, const double* ref,
                    Worker& worker, PointId excluded_id = no_id);

    // The relative error is at most 1e-9. If the volume exceeds `cutoff`, the result may be any
    // lower bound that exceeds `cutoff` too.
    double compute_volume(double cutoff = HUGE_VAL) &&;

    // Cheap bounds on the volume, which may underflow or overflow for extreme side lengths.
    double compute_lower_bound() const;
    double compute_upper_bound() const;

    // The approximate nanoseconds to find the overlapping points and compute the volume.
    double estimate_volume_cost() const;

private:
    void find_overlapping_points(const DynamicTree& others, const double* point, const double* ref,
                                 PointId excluded_id);
    double split_off_half();
    double compute_scaled_volume(double cutoff);

    Worker& worker_;
    bool is_empty_ = true;
    // All values are negated, so that the hypervolume kernels can take them as offsets.
    hypervolume::ReferenceOffsets other_points_;
    double low_[hypervolume::max_objectives];
    double high_[hypervolume::max_objectives];
};

// The approximate time, in nanoseconds, for the volume of one region among `size` points.
double estimate_region_cost(std::size_t size, std::size_t dim);

}  // namespace evogauge::contributions
