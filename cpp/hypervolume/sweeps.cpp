// Up to three objectives, by sorting and one sweep: O(n log n). In three, the sweep keeps the
// staircase of the points seen so far (Beume, Fonseca, López-Ibáñez, Paquete and Vahrenhold, 2009),
// here as a set of ranks.
#include "hypervolume/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "support/rank_set.hpp"
#include "support/sort.hpp"

namespace evogauge::hypervolume {
namespace {

double sweep_2d(const ReferenceOffsets& offsets, Worker& worker) {
    struct Corner {
        double key;
        double height;
    };
    Buffer<Corner> corners(offsets.size);
    for (std::size_t i = 0; i < offsets.size; ++i) corners[i] = {-offsets[i][0], offsets[i][1]};
    sort_by_key(corners.data(), corners.size(), &worker);
    double volume = 0;
    double max_height = 0;
    for (const auto [negated_width, height] : corners) {
        const double top = std::max(max_height, height);
        volume -= negated_width * (top - max_height);
        max_height = top;
    }
    return volume;
}

double sweep_3d(const ReferenceOffsets& offsets, Worker& worker) {
    struct Step {
        double x;
        double y;
    };
    // The steps of the staircase by ascending x, between two sentinels.
    const std::size_t size = offsets.size;
    Buffer<Step> steps(size + 2);
    Buffer<KeyedIndex> order =
        sort_indices(size, [&](std::size_t i) { return offsets[i][0]; }, &worker);
    steps.front() = {0, HUGE_VAL};
    steps.back() = {HUGE_VAL, 0};
    for (std::uint32_t rank = 1; rank <= size; ++rank) {
        worker.poll_cancellation(20);
        const double* point = offsets[order[rank - 1].index];
        steps[rank] = {point[0], point[1]};
        order[rank - 1] = {-point[2], rank};
    }
    sort_by_key(order.data(), size, &worker);

    RankSet staircase(size + 2);
    staircase.insert(0);
    staircase.insert(size + 1);
    Buffer<std::uint32_t> predecessors(size + 2);
    predecessors.back() = 0;
    double volume = 0;
    for (const auto [negated_height, rank] : order) {
        worker.poll_cancellation(30);
        const Step point = steps[rank];
        const std::size_t right = staircase.find_next(rank);
        double covered_y = steps[right].y;
        if (point.y <= covered_y) continue;
        double added_area = 0;
        std::uint32_t left = predecessors[right];
        for (; steps[left].y <= point.y; left = predecessors[left]) {
            added_area += (point.x - steps[left].x) * (steps[left].y - covered_y);
            covered_y = steps[left].y;
            staircase.erase(left);
        }
        added_area += (point.x - steps[left].x) * (point.y - covered_y);
        staircase.insert(rank);
        predecessors[rank] = left;
        predecessors[right] = rank;
        volume -= added_area * negated_height;
    }
    return volume;
}

}  // namespace

double compute_sweep_volume(const ReferenceOffsets& offsets, Worker& worker) {
    if (offsets.dim == 1) return *std::max_element(offsets[0], offsets[offsets.size]);
    return offsets.dim == 2 ? sweep_2d(offsets, worker) : sweep_3d(offsets, worker);
}

}  // namespace evogauge::hypervolume
