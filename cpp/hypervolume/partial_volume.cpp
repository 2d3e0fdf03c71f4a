#include "hypervolume/partial_volume.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace evogauge::hypervolume {

PartialVolume::PartialVolume(std::vector<WorkRange> requested) : requested_(std::move(requested)) {
    std::uint64_t previous_end = 0;
    for (const auto [begin, end] : requested_) {
        if (begin < previous_end || begin >= end || end > position_count) {
            throw std::invalid_argument("ranges must be ascending, disjoint and not empty");
        }
        previous_end = end;
    }
}

void PartialVolume::compute(Points points, const double* ref, double progress_fraction,
                            double time_limit, Worker& worker) {
    time_limit_ = time_limit;
    const RecursionNode root{&worker, 1, progress_fraction / position_count, {}, this};
    const Volume remainder = traverse_hypervolume(points, ref, root, [&](int exponent) {
        const std::scoped_lock lock(mutex_);
        volume_.exponent = exponent;
    });
    if (remainder.is_infinite) {
        const std::scoped_lock lock(mutex_);
        volume_.is_infinite = true;
    }
    record_completion(root.range, remainder.significand);
}

PartialVolume::Result PartialVolume::take_result() {
    const std::scoped_lock lock(mutex_);
    Result result{{}, volume_};
    for (const auto& [begin, end] : completed_) {
        for (auto range = find_range(begin); range != requested_.end() && range->begin < end;
             ++range) {
            result.ranges.push_back({std::max(begin, range->begin), std::min(end, range->end)});
        }
    }
    completed_.clear();
    volume_.significand = 0;
    return result;
}

std::vector<WorkRange>::const_iterator PartialVolume::find_range(std::uint64_t position) const {
    return std::partition_point(requested_.begin(), requested_.end(),
                                [&](WorkRange range) { return range.end <= position; });
}

bool PartialVolume::intersects_request(WorkRange range) const {
    const auto match = find_range(range.begin);
    return match != requested_.end() && match->begin < range.end;
}

bool PartialVolume::is_requested(std::uint64_t position) const {
    return intersects_request({position, position + 1});
}

// A recorded child returns 0, so that each volume is counted once.
FixedPointVolume PartialVolume::visit_children(const Fork& fork) {
    const bool is_long = fork.get_total_cost() >= min_parallel_cost;
    return fork.sum_children([&](std::size_t index, Worker& worker) -> FixedPointVolume {
        const WorkRange range = fork.get_range(index);
        if (!intersects_request(range)) return 0;
        // One position of an intractable front can take years, so it is abandoned too.
        const bool can_stop = is_long && (has_completion_ || !fork.has_distinct_ranges());
        if (can_stop && worker.get_elapsed_seconds() > time_limit_) throw TimeLimitReached();
        if (!is_long || !fork.has_distinct_ranges()) return fork.solve_child(index, worker);
        record_completion(range, fork.solve_child(index, worker));
        return 0;
    });
}

void PartialVolume::record_completion(WorkRange range, FixedPointVolume significand) {
    const std::scoped_lock lock(mutex_);
    // Merges `range` with those that it touches or contains.
    const auto last = completed_.upper_bound(range.end);
    auto first = last;
    while (first != completed_.begin() && std::prev(first)->second >= range.begin) {
        --first;
        range = {std::min(range.begin, first->first), std::max(range.end, first->second)};
    }
    completed_.emplace_hint(completed_.erase(first, last), range.begin, range.end);
    volume_.significand += significand;
    has_completion_ = true;
}

}  // namespace evogauge::hypervolume
