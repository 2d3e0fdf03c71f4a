#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::estimate {

// Times on one thread.
struct RuntimeSample {
    double total_seconds = 0;
    double path_seconds = 0;    // from the input to one leaf, which every box repeats
    double serial_seconds = 0;  // that, and the part of the leaf that threads cannot share
};

// An estimate of the time that the exact hypervolumes of `sets` take, from about `path_count`
// random paths of their recursion. `worker` must have one thread.
RuntimeSample sample_runtime(std::span<const Points> sets, const double* ref,
                             std::size_t path_count, std::uint64_t seed, Worker& worker);

}  // namespace evogauge::estimate
