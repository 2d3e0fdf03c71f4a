#pragma once

#include <cstddef>

#include "hypervolume/ranked.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::hypervolume {

// One pseudo-random point out of each `step` consecutive points of `front`.
RankedFront subsample_front(const RankedFront& front, std::size_t step);

// Whether the box decomposition of `front` would take more than a few seconds. The answer is the
// same on every machine.
bool is_decomposition_too_long(const RankedFront& front, Worker& worker);

}  // namespace evogauge::hypervolume
