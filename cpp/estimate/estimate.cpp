// Selects among rays, Russian roulette and the exact method by their modelled costs. No clock is
// read, so a seed fixes the result.
#include "estimate/estimate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "estimate/point_volumes.hpp"
#include "estimate/ray_sampler.hpp"
#include "estimate/roulette.hpp"
#include "hypervolume/dispatch.hpp"
#include "hypervolume/exact.hpp"
#include "hypervolume/inside.hpp"

namespace evogauge::estimate {
namespace {

// In lattice points. The stopping rule is then tested four times per doubling, which the request's
// quantile allows for.
constexpr std::uint64_t first_test_count = 64;
// If rays need fewer nanoseconds, the roulette is not tried.
constexpr double min_roulette_cost = 30e6;
// A timeout discards the running pass of the roulette, but none of the rays.
constexpr double roulette_timeout_fraction = 0.2;

// In nanoseconds. Even the roulette's coarsest pass splits the whole front several times.
double estimate_first_pass_cost(Points points) {
    return std::max(min_roulette_cost, 300.0 * static_cast<double>(points.size * points.dim));
}

Estimate make_trivial_estimate(const PointVolumes& volumes, int exponent) {
    const double low = volumes.get_lower_bound(), high = volumes.get_upper_bound();
    return {(low + high) / 2, low, high, volumes.exponent + exponent, 0, Method::bounds};
}

// Returns true when `estimate` meets the request, and false once `exact_cost` is lower than the
// forecast. Calls `try_roulette` at most once, and returns true if that does.
bool refine_by_rays(const UnitBoxes& boxes, const PointVolumes& volumes, const Request& request,
                    double exact_cost, double min_cost_for_roulette,
                    FunctionRef<bool(Alternative)> try_roulette, Worker& worker,
                    Estimate& estimate) {
    const RayTarget target = select_ray_target(boxes, volumes, request, worker);
    RaySampler sampler(boxes, volumes, target, request.seed);
    const auto clamp_volume = [&](double volume) {
        return std::clamp(volume, volumes.get_lower_bound(), volumes.get_upper_bound());
    };
    Estimate current = estimate;
    current.method = target == RayTarget::cube ? Method::cube_rays : Method::box_rays;
    bool has_tried_roulette = false;
    double reported_progress = 0;
    for (std::uint64_t test_count = first_test_count;;) {
        sampler.add_samples(test_count, worker);
        const double half_width = sampler.compute_half_width(request);
        current.value = clamp_volume(sampler.compute_mean());
        current.low = clamp_volume(current.value - half_width);
        current.high = clamp_volume(current.value + half_width);
        current.sample_count = sampler.get_point_count() * replicate_count;
        if (estimate.method != Method::roulette ||
            current.get_relative_half_width() < estimate.get_relative_half_width()) {
            estimate = current;
        }
        if (sampler.get_point_count() == test_count) {
            if (current.high - current.low <= 2 * request.rtol * current.value) return true;
            test_count += std::max(first_test_count, std::bit_floor(test_count) / 4);
        }
        const double spent_cost = sampler.get_point_count() * sampler.get_point_cost();
        const double total_cost = sampler.forecast_cost(request, current.value);
        const double best_cost = std::min(total_cost - spent_cost, exact_cost);
        if (!has_tried_roulette && best_cost > min_cost_for_roulette) {
            has_tried_roulette = true;
            Alternative alternative{request.rtol, best_cost};
            if (best_cost > request.max_cost) {
                const double growth = request.max_cost / spent_cost;
                alternative = {sampler.compute_half_width(request, growth) / current.value,
                               roulette_timeout_fraction * request.max_cost};
            }
            if (try_roulette(alternative)) return true;
        }
        if (total_cost - spent_cost > exact_cost) return false;
        // Progress cannot decrease, so none is reported while the exact method may take over.
        if (exact_cost > 100 * total_cost && spent_cost / total_cost > reported_progress) {
            worker.add_progress(spent_cost / total_cost - reported_progress);
            reported_progress = spent_cost / total_cost;
        }
    }
}

}  // namespace

Estimate compute_trivial_estimate(Points points, const double* ref, Worker& worker) {
    hypervolume::InsidePoints inside(points, ref, worker);
    if (inside.get_points().size == 0) return {};
    const int exponent = inside.rescale_axes(worker);
    return make_trivial_estimate(PointVolumes(inside, worker), exponent);
}

void refine_estimate(Points points, const double* ref, const Request& request, Worker& worker,
                     Estimate& estimate) {
    hypervolume::InsidePoints inside(points, ref, worker);
    if (inside.get_points().size == 0) {
        estimate = {};
        return;
    }
    const int exponent = inside.rescale_axes(worker);
    PointVolumes volumes(inside, worker);
    estimate = make_trivial_estimate(volumes, exponent);
    const auto get_exact_cost = [&] {
        const double cost = hypervolume::estimate_cost(inside.get_points().size, points.dim);
        return cost < request.max_exact_cost ? cost : HUGE_VAL;
    };
    const auto try_roulette = [&](Alternative alternative) {
        return refine_by_roulette(points, ref, request, alternative, worker, estimate);
    };
    const double min_sampling_cost = 40.0 * static_cast<double>(points.size * points.dim);
    if (get_exact_cost() > min_sampling_cost) {
        inside.remove_dominated(worker);
        if (inside.get_points().size < volumes.values.size()) {
            volumes = PointVolumes(inside, worker);
            estimate = make_trivial_estimate(volumes, exponent);
        }
        const UnitBoxes boxes =
            request.allows_rays ? make_unit_boxes(inside, volumes, worker) : UnitBoxes{};
        if (boxes.sides.empty() ? try_roulette({request.rtol, get_exact_cost()})
                                : refine_by_rays(boxes, volumes, request, get_exact_cost(),
                                                 estimate_first_pass_cost(inside.get_points()),
                                                 try_roulette, worker, estimate)) {
            return;
        }
    }
    const hypervolume::Volume volume = hypervolume::compute_hypervolume(points, ref, worker);
    const auto value = static_cast<double>(volume.significand);
    estimate = {value, value, value, volume.exponent, 0, Method::exact};
}

}  // namespace evogauge::estimate
