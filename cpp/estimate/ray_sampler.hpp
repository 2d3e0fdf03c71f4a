// The mean of the terms of many rays, with a confidence interval.
#pragma once

#include <cstdint>

#include "estimate/estimate.hpp"
#include "estimate/point_volumes.hpp"
#include "estimate/rays.hpp"

namespace evogauge::estimate {

// Empty if a float cannot hold the sides of a box that is not negligible.
UnitBoxes make_unit_boxes(const hypervolume::InsidePoints& inside, const PointVolumes& volumes,
                          Worker& worker);

// Counts are in lattice points, each of which gives one ray to every replicate.
class RaySampler {
public:
    RaySampler(const UnitBoxes& boxes, const PointVolumes& volumes, RayTarget target,
               std::uint64_t seed);

    std::uint64_t get_point_count() const { return point_count_; }
    // In nanoseconds.
    double get_point_cost() const;

    // Raises the point count towards `target_count`, by a step of bounded duration.
    void add_samples(std::uint64_t target_count, Worker& worker);

    double compute_mean() const;
    // The half-width now, or as forecast for `growth` times the samples.
    double compute_half_width(const Request& request, double growth = 1) const;
    // The total nanoseconds until the half-width is `request.rtol` times `volume`.
    double forecast_cost(const Request& request, double volume) const;

private:
    double compute_mean_sum() const;

    const UnitBoxes& boxes_;
    RayTarget target_;
    double unit_volume_;  // of a term of 1
    std::uint64_t seed_;
    std::uint64_t point_count_ = 0;
    ReplicateSums sums_{};
};

// Runs a pilot, whose samples are discarded.
RayTarget select_ray_target(const UnitBoxes& boxes, const PointVolumes& volumes,
                            const Request& request, Worker& worker);

}  // namespace evogauge::estimate
