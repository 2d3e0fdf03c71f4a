// The interval is Student's, over independently shifted copies of a lattice (L'Ecuyer, Nakayama,
// Owen and Tuffin, 2023). Terms are bounded, so it can be widened by the largest effect of a region
// that no ray has hit. The cost is O(n d / rtol^2) at worst.
#include "estimate/ray_sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/random.hpp"

namespace evogauge::estimate {
namespace {

constexpr std::uint64_t pilot_point_count = 16;
constexpr double max_pilot_cost = 5e6;
constexpr double task_cost = 100e3;
constexpr std::uint64_t max_tasks_per_step = 512;
// Relative to the largest box. Omitting smaller boxes does not affect the interval.
constexpr double negligible_volume = 0x1p-70;

// The relative half-width that remains, since rays are traced in single precision.
double get_rounding_error(std::size_t dim) { return static_cast<double>(dim + 4) * 0x1p-23; }

}  // namespace

UnitBoxes make_unit_boxes(const hypervolume::InsidePoints& inside, const PointVolumes& volumes,
                          Worker& worker) {
    const Points points = inside.get_points();
    const double* ref = inside.get_ref();
    UnitBoxes boxes{points.dim, {}, {}};
    boxes.sides.reserve(points.size * points.dim);
    boxes.cumulative_fractions.reserve(points.size);
    double total = 0;
    for (std::size_t i = 0; i < points.size; ++i) {
        worker.poll_cancellation(4 * points.dim);
        if (volumes.values[i] < negligible_volume) continue;
        for (std::size_t j = 0; j < points.dim; ++j) {
            const double side = (ref[j] - points[i][j]) / (ref[j] - inside.get_ideal()[j]);
            if (side < min_side) return {};
            boxes.sides.push_back(static_cast<float>(side));
        }
        boxes.cumulative_fractions.push_back(total += volumes.values[i]);
    }
    for (double& fraction : boxes.cumulative_fractions) fraction /= total;
    return boxes;
}

RaySampler::RaySampler(const UnitBoxes& boxes, const PointVolumes& volumes, RayTarget target,
                       std::uint64_t seed)
    : boxes_(boxes),
      target_(target),
      unit_volume_(target == RayTarget::cube ? volumes.bounding_box : volumes.sum),
      seed_(seed) {}

double RaySampler::get_point_cost() const {
    const auto box_count = static_cast<double>(boxes_.cumulative_fractions.size());
    return target_ == RayTarget::cube ? 0.6 * (box_count + 20) * boxes_.dim
                                      : 0.7 * (box_count + 80) * (boxes_.dim + 4);
}

void RaySampler::add_samples(std::uint64_t target_count, Worker& worker) {
    const auto points_per_task = static_cast<std::uint64_t>(task_cost / get_point_cost());
    const std::uint64_t chunk = std::bit_floor(std::clamp<std::uint64_t>(points_per_task, 1, 4096));
    const std::uint64_t last = std::min(target_count, point_count_ + chunk * max_tasks_per_step);
    std::vector<ReplicateSums> task_sums((last - point_count_ + chunk - 1) / chunk);
    const auto task = [&](std::size_t index, Worker& task_worker) {
        const std::uint64_t first = point_count_ + index * chunk;
        task_sums[index] =
            cast_rays(boxes_, target_, seed_, first, std::min(last, first + chunk), task_worker);
    };
    worker.for_each(task_sums.size(), task, get_point_cost() * (last - point_count_));
    for (const ReplicateSums& sums : task_sums) {
        for (std::size_t r = 0; r < replicate_count; ++r) sums_[r] += sums[r];
    }
    point_count_ = last;
}

double RaySampler::compute_mean_sum() const {
    return std::accumulate(sums_.begin(), sums_.end(), 0.0) / replicate_count;
}

double RaySampler::compute_mean() const {
    return compute_mean_sum() * unit_volume_ / static_cast<double>(point_count_);
}

double RaySampler::compute_half_width(const Request& request, double growth) const {
    const double mean_sum = compute_mean_sum();
    double squared_deviations = 0;
    for (const double sum : sums_) squared_deviations += (sum - mean_sum) * (sum - mean_sum);
    const double standard_error =
        std::sqrt(squared_deviations / (replicate_count * (replicate_count - 1))) * unit_volume_ /
        point_count_;
    const double mean = compute_mean();
    const double max_term =
        std::max(mean, unit_volume_ - mean) / (growth * point_count_ * replicate_count);
    return request.compute_half_width(standard_error / std::sqrt(growth), max_term) +
           get_rounding_error(boxes_.dim) * mean;
}

double RaySampler::forecast_cost(const Request& request, double volume) const {
    double growth = 1;
    while (growth < 0x1p60 && !(compute_half_width(request, growth) <= request.rtol * volume)) {
        growth *= 1.25;
    }
    return growth * point_count_ * get_point_cost();
}

RayTarget select_ray_target(const UnitBoxes& boxes, const PointVolumes& volumes,
                            const Request& request, Worker& worker) {
    const std::uint64_t seed = Random(request.seed).draw_bits();
    RaySampler box_sampler(boxes, volumes, RayTarget::boxes, seed);
    box_sampler.add_samples(pilot_point_count, worker);
    // With less of the cube covered, a pilot would underestimate the variance of cube rays.
    if (box_sampler.compute_mean() < volumes.bounding_box / 50) return RayTarget::boxes;
    RaySampler cube_sampler(boxes, volumes, RayTarget::cube, seed);
    Request feasible_request = request;
    feasible_request.rtol = std::max(request.rtol, 2 * get_rounding_error(boxes.dim));
    // Cube rays gain more from a longer lattice, so they are preferred, and a long run gets a
    // longer pilot.
    for (std::uint64_t point_count = pilot_point_count;; point_count *= 4) {
        box_sampler.add_samples(point_count, worker);
        cube_sampler.add_samples(point_count, worker);
        const double volume = box_sampler.compute_mean();
        const double box_cost = box_sampler.forecast_cost(feasible_request, volume);
        if (cube_sampler.forecast_cost(feasible_request, volume) <= 2 * box_cost) {
            return RayTarget::cube;
        }
        const double next_cost = 4.0 * point_count * box_sampler.get_point_cost();
        if (next_cost > std::min(max_pilot_cost, box_cost / 50)) return RayTarget::boxes;
    }
}

}  // namespace evogauge::estimate
