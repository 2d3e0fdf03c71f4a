// Passes of the pruned search with decreasing thresholds, until the interval is narrow enough.
//
// The half-width and the cost of a pass are close to powers of its threshold, so each pass is the
// pilot of the next. A pass sums many independent bounded terms, which justifies a normal interval.
#include "estimate/roulette.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/pruned_search.hpp"
#include "hypervolume/scaled_front.hpp"
#include "support/random.hpp"

namespace evogauge::estimate {
namespace {

// The cost or the half-width of a pass as a power of its threshold, whose exponent is measured
// within a range.
struct PowerLaw {
    double min_exponent;
    double default_exponent;
    double max_exponent;

    // From the `ratio` of two passes whose thresholds differ by the factor `step`.
    double fit_exponent(double ratio, double step) const {
        if (step <= 1) return default_exponent;
        return std::clamp(std::log(ratio) / std::log(step), min_exponent, max_exponent);
    }
};
constexpr PowerLaw cost_law{0.45, 0.65, 1};
constexpr PowerLaw width_law{0.75, 0.8, 0.9};
// The width falls more slowly in later passes.
constexpr double width_exponent_drift = 0.06;
// The last pass aims at this fraction of the requested half-width, so that it is seldom repeated.
constexpr double safety_factor = 0.9;
constexpr std::uint64_t min_trend_node_count = 1000;
constexpr double min_trend_step = 5;
constexpr double min_step = 1.5;
// The fraction of the alternative's cost that passes may take before their forecast is trusted.
constexpr double pilot_fraction = 0.05;

Estimate make_estimate(const SearchResult& result, double threshold, const Request& request,
                       int exponent) {
    const double lower_bound = result.lower_bound * (1 - search_rounding_error);
    const double upper_bound = result.upper_bound * (1 + search_rounding_error);
    const double value = std::clamp(result.estimate, lower_bound, upper_bound);
    const double half_width = request.compute_half_width(std::sqrt(result.variance), threshold) +
                              search_rounding_error * value;
    return {value,
            std::max(value - half_width, lower_bound),
            std::min(value + half_width, upper_bound),
            exponent,
            result.node_count,
            Method::roulette};
}

}  // namespace

bool refine_by_roulette(Points points, const double* ref, const Request& request,
                        Alternative alternative, Worker& worker, Estimate& estimate) {
    const hypervolume::ScaledFront front = hypervolume::scale_front(points, ref, worker);
    if (front.status != hypervolume::ScaledFront::Status::scaled) return false;
    Random random(request.seed, ~std::uint64_t{0});
    SearchOptions options{.threshold = front.max_box_volume,
                          .tolerance = request.rtol * front.max_box_volume};
    // A timeout discards the running pass, so the passes are then closer.
    const double max_cost_growth = std::isinf(request.max_cost) ? 20 : 6;
    double previous_cost = 1, previous_width = 1, step = 1, total_cost = 0, remaining_progress = 1;
    double width_exponent = 0;
    for (;;) {
        options.seed = random.draw_bits();
        const SearchResult result = run_pruned_search(front, options, worker);
        const Estimate candidate =
            make_estimate(result, options.threshold, request, front.exponent);
        const double width = candidate.get_relative_half_width();
        if (width < estimate.get_relative_half_width()) estimate = candidate;
        if (width <= request.rtol) return true;
        if (!result.is_pruned) return false;

        // Passes with few nodes are dominated by the cost of the root.
        const double cost_exponent = result.node_count > min_trend_node_count
                                         ? cost_law.fit_exponent(result.cost / previous_cost, step)
                                         : cost_law.max_exponent;
        if (step == 1 || step > min_trend_step) {
            width_exponent =
                width_law.fit_exponent(previous_width / width, step) - width_exponent_drift;
        }
        const auto get_step_to = [&](double target_width) {
            return std::pow(width / (safety_factor * target_width), 1 / width_exponent);
        };
        const auto forecast_cost = [&](double threshold_step) {
            return result.cost * std::pow(threshold_step, cost_exponent);
        };
        // The last step is the largest allowed, so that its pilot is as cheap as possible.
        const double final_step = std::max(get_step_to(request.rtol), min_step);
        const double max_step = std::pow(max_cost_growth, 1 / cost_exponent);
        step = final_step <= max_step ? final_step
                                      : std::clamp(final_step / max_step, min_step, max_step);
        total_cost += result.cost;
        if (forecast_cost(get_step_to(alternative.relative_half_width)) > alternative.cost) {
            // A cheap pilot may still correct the forecast.
            const double pilot_growth =
                (pilot_fraction * alternative.cost - total_cost) / result.cost;
            if (pilot_growth < 2) return false;
            step = std::min(step, std::pow(pilot_growth, 1 / cost_exponent));
        }
        previous_cost = result.cost;
        previous_width = width;
        options.tolerance = request.rtol * candidate.value;
        options.threshold /= step;
        options.progress_fraction = safety_factor * remaining_progress * forecast_cost(step) /
                                    forecast_cost(std::max(final_step, step));
        remaining_progress -= options.progress_fraction;
    }
}

}  // namespace evogauge::estimate
