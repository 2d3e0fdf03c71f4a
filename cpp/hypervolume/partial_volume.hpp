// The part of an exact hypervolume that belongs to given ranges of positions (recursion_node.hpp).
// Completed nodes are recorded at once, so an interrupted computation loses only its open leaves.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <vector>

#include "hypervolume/exact.hpp"
#include "hypervolume/recursion_node.hpp"

namespace evogauge::hypervolume {

struct TimeLimitReached : std::exception {};

class PartialVolume final : Traversal {
public:
    struct Result {
        std::vector<WorkRange> ranges;
        Volume volume;  // of `ranges`
    };

    // The `requested` ranges are ascending, disjoint and not empty.
    explicit PartialVolume(std::vector<WorkRange> requested);

    // `progress_fraction` is that of all positions. Once the call is older than `time_limit`
    // seconds, it throws TimeLimitReached instead of starting a node, provided that a range is
    // complete or that the node lies within one position.
    void compute(Points points, const double* ref, double progress_fraction, double time_limit,
                 Worker& worker);

    // What was completed since the last call. It may run concurrently with `compute`.
    Result take_result();

private:
    bool is_requested(std::uint64_t position) const override;
    FixedPointVolume visit_children(const Fork& fork) override;

    // The first requested range that ends after `position`.
    std::vector<WorkRange>::const_iterator find_range(std::uint64_t position) const;
    bool intersects_request(WorkRange range) const;
    void record_completion(WorkRange range, FixedPointVolume significand);

    std::vector<WorkRange> requested_;
    double time_limit_ = 0;
    std::atomic<bool> has_completion_ = false;
    std::mutex mutex_;
    std::map<std::uint64_t, std::uint64_t> completed_;  // begin -> end; disjoint
    Volume volume_;
};

}  // namespace evogauge::hypervolume
