// With few objectives, a small subset of a large front covers most of its volume, and the maxima
// over the cells of a grid cover little more. Their exact volumes take one pass over the points,
// where the first levels of a search take dozens.
#pragma once

#include <cstddef>
#include <optional>

#include "estimate/node_bounds.hpp"
#include "hypervolume/scaled_front.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::estimate {

class ReducedFronts {
public:
    // `front` must outlive it.
    explicit ReducedFronts(const hypervolume::ScaledFront& front) : front_(front) {}

    // Bounds from larger fronts than in the previous call, which are sized to finish before the
    // call is `time_limit` seconds old. Empty if there are no such fronts that are worthwhile.
    std::optional<NodeBounds> refine_bounds(double time_limit, Worker& worker);

private:
    std::size_t select_size(double available_seconds) const;

    const hypervolume::ScaledFront& front_;
    // Of the previous call.
    std::size_t size_ = 0;
    double pass_seconds_ = 0;
    double exact_seconds_ = 0;
};

}  // namespace evogauge::estimate
