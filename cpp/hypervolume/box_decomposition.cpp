// The box decomposition of Lacour, Klamroth and Fonseca (2017), as a tree traversal on bit sets.
//
// One axis is swept from the top. In the other D, the uncovered region is a union of upward
// orthants, and each of their corners touches D defining points. The first point inside a corner's
// orthant closes it, which adds one box to the volume and leaves up to D child corners. Corners are
// independent, so there is no search: a corner carries the set of points in its orthant as one
// vector of bits, and a child's set is its parent's AND one entry of a table. Points are processed
// in blocks of the size of that vector, and corners in batches without data-dependent branches.
// The cost is a few nanoseconds for each of O(n^(d/2)) corners, and every term is positive.
#include "hypervolume/box_decomposition.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "hypervolume/corner_sweep.hpp"
#include "hypervolume/sweep_tables.hpp"

namespace evogauge::hypervolume {
namespace {

constexpr std::size_t min_parallel_task_count = 12;

struct ClosedCorners {
    double volume = 0;
    std::size_t count = 0;

    void operator+=(ClosedCorners other) {
        volume += other.volume;
        count += other.count;
    }
};

// Replaces `chunks` by the corners that survive the current block.
ClosedCorners process_block(const SweepTables& tables, CornerChunks& chunks, Worker& worker,
                            double progress_fraction) {
    std::vector<std::size_t> task_starts{0};
    for (std::size_t i = 0, corner_count = 0; i < chunks.size(); ++i) {
        corner_count += chunks[i].size();
        if (corner_count < corner_chunk_size / 2 && i + 1 < chunks.size()) continue;
        task_starts.push_back(i + 1);
        corner_count = 0;
    }
    std::vector<std::pair<ClosedCorners, CornerChunks>> results(task_starts.size() - 1);
    const auto run_task = [&](std::size_t task, Worker& task_worker) {
        CornerSweep sweep(tables);
        double volume = 0;
        for (std::size_t i = task_starts[task]; i < task_starts[task + 1]; ++i) {
            volume += sweep.process_chunk(std::exchange(chunks[i], {}), task_worker);
        }
        results[task] = {{volume, sweep.get_closed_count()}, sweep.take_survivors()};
        task_worker.add_progress(progress_fraction / static_cast<double>(results.size()));
    };
    if (results.size() >= min_parallel_task_count) {
        worker.for_each(results.size(), run_task);
    } else {
        for (std::size_t task = 0; task < results.size(); ++task) run_task(task, worker);
    }
    chunks.clear();
    ClosedCorners total;
    for (auto& [closed, survivors] : results) {
        total += closed;
        std::move(survivors.begin(), survivors.end(), std::back_inserter(chunks));
    }
    return total;
}

ClosedCorners sweep_front(const RankedFront& front, Worker& worker, double progress_fraction) {
    SweepTables tables(front);
    const Corner root_corner = simd::iota<Row, sizeof(Corner)>();
    CornerChunks chunks(1, CornerChunk(1, root_corner));
    const auto estimate_progress = [&](std::size_t point_count) {
        const double fraction =
            std::min(1.0, static_cast<double>(point_count) / static_cast<double>(front.size));
        // The exponent was fitted by timing.
        return progress_fraction * std::pow(fraction, 1.2 + 0.075 * static_cast<double>(front.dim));
    };
    ClosedCorners total;
    for (std::size_t first = 0; first < front.size; first += sweep_block_size) {
        tables.index_block(first);
        total +=
            process_block(tables, chunks, worker,
                          estimate_progress(first + sweep_block_size) - estimate_progress(first));
    }
    return total;
}

}  // namespace

double compute_box_decomposition(const RankedFront& front, Worker& worker,
                                 double progress_fraction) {
    return sweep_front(front, worker, progress_fraction).volume;
}

std::size_t count_decomposition_corners(const RankedFront& front, Worker& worker) {
    return sweep_front(front, worker, 0).count;
}

}  // namespace evogauge::hypervolume
