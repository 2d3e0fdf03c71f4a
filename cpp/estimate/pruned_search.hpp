// The recursion of the exact hypervolume, pruned at nodes whose bounds are close.
#pragma once

#include <cmath>
#include <cstdint>

#include "hypervolume/scaled_front.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::estimate {

// An upper bound on the relative rounding error of the volumes in a SearchResult.
inline constexpr double search_rounding_error = 0x1p-40;

struct SearchOptions {
    double threshold;  // a node is expanded with probability (upper - lower bound) / threshold
    double tolerance;  // the half-width that the last pass is to reach
    std::uint64_t seed = 0;
    double progress_fraction = 0;
};

struct SearchResult {
    double lower_bound = 0;
    double upper_bound = 0;
    double estimate = 0;  // unbiased
    double variance = 0;  // an unbiased estimate of the variance of `estimate`
    double cost = 0;      // modelled, in nanoseconds: the same on every machine
    std::uint64_t node_count = 0;
    bool is_pruned = false;
};

// The status of `front` is `scaled`. The result does not depend on the thread count.
SearchResult run_pruned_search(const hypervolume::ScaledFront& front, const SearchOptions& options,
                               Worker& worker);

}  // namespace evogauge::estimate
