#pragma once

#include <cmath>
#include <cstdint>

#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::estimate {

// The order is that of `_METHOD_NAMES` in estimate.py.
enum class Method : std::uint8_t { bounds, exact, cube_rays, box_rays, roulette };

struct Request {
    double rtol;
    double quantile;         // the half-width of the interval, in standard errors
    double max_unseen_hits;  // the expected hits that a region without any may still have
    double max_exact_cost;   // the exact method is allowed below this cost, in nanoseconds
    double max_cost;         // the timeout, in nanoseconds
    bool allows_rays;
    std::uint64_t seed;

    // `max_term` is the largest change that one sample can make to the estimate.
    double compute_half_width(double standard_error, double max_term) const {
        const double observed = quantile * standard_error;
        const double unseen = max_unseen_hits * max_term;
        return std::sqrt(observed * observed + unseen * unseen);
    }
};

// Volumes in units of 2^`exponent`.
struct Estimate {
    double value = 0;
    double low = 0;
    double high = 0;
    int exponent = 0;
    std::uint64_t sample_count = 0;
    Method method = Method::exact;

    double get_relative_half_width() const { return (high - low) / (2 * value); }
};

// Bounds from the volumes of the points' boxes. The points are minimized; `ref` and the points
// inside it are finite.
Estimate compute_trivial_estimate(Points points, const double* ref, Worker& worker);

// Refines `estimate` from those bounds until it meets the request. Whenever the worker throws,
// `estimate` is unchanged or holds a valid interval.
void refine_estimate(Points points, const double* ref, const Request& request, Worker& worker,
                     Estimate& estimate);

}  // namespace evogauge::estimate
