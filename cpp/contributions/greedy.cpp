// Greedy selection with lazy evaluation (Minoux, 1978; Chen, Ishibuchi and Shang, 2020).
//
// Improvements only decrease as points are included, and contributions only increase as points are
// removed. Stale values are therefore bounds, and a step recomputes only those that could still be
// the best. Removal starts from cheap lower bounds, and stops computing a contribution once it
// exceeds the minimum so far. In two objectives, a volume is the rectangle between two neighbors.
#include <algorithm>
#include <bit>
#include <cmath>

#include "contributions/contributions.hpp"
#include "contributions/exclusive_region.hpp"
#include "contributions/parallel_loop.hpp"
#include "dominance/dominance.hpp"
#include "hypervolume/inside.hpp"
#include "support/rank_set.hpp"
#include "support/sort.hpp"

namespace evogauge::contributions {
namespace {

using hypervolume::InsidePoints;

// Rounds to 40 bits, so that rounding errors seldom decide between equal volumes.
double quantize_volume(double volume) {
    constexpr std::uint64_t half = 1 << 11;
    return std::bit_cast<double>((std::bit_cast<std::uint64_t>(volume) + half) & -(2 * half));
}

// Two volumes that differ by more than this factor do not tie.
constexpr double tie_margin = 1 + 1e-9;

struct HeapEntry {
    static constexpr std::uint32_t never = UINT32_MAX;

    double loss;          // exact in step `step`, and a lower bound afterwards
    std::uint32_t point;  // ascending with the input row
    std::uint32_t step;

    // The top of the heap has the minimum loss.
    bool operator<(const HeapEntry& other) const {
        return (loss > other.loss) | ((loss == other.loss) & (point > other.point));
    }
};

// As std::pop_heap, whose choice of a child is a branch that is mispredicted half of the time.
void pop_entry(HeapEntry* heap, std::size_t size) {
    const HeapEntry last = std::exchange(heap[--size], heap[0]);
    if (size == 0) return;
    std::size_t hole = 0;
    for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
        child += (child + 1 < size) & (heap[child] < heap[child + 1]);
        heap[std::exchange(hole, child)] = heap[child];
    }
    heap[hole] = last;
    std::push_heap(heap, heap + hole + 1);
}

// Returns `count` points. compute_loss(point, min_loss, worker) takes about `cost` nanoseconds, and
// may return any lower bound that exceeds `min_loss` by `tie_margin`. apply_selection(point) is
// called between two steps.
template <class ComputeLoss, class ApplySelection>
RowIndices select_greedily(Buffer<HeapEntry> heap, std::size_t count, double cost, Worker& worker,
                           ComputeLoss compute_loss, ApplySelection apply_selection) {
    for (auto end = heap.begin(); end != heap.end();) {
        worker.poll_cancellation(20);
        std::push_heap(heap.begin(), ++end);
    }
    RowIndices selected;
    for (std::uint32_t step = 0; step < count; ++step) {
        if (step > 0) apply_selection(selected.back());
        double min_loss = HUGE_VAL;
        // The batch size grows with `evaluation_count`, and does not depend on the thread count.
        for (std::size_t evaluation_count = 0; heap.front().step != step;) {
            auto stale = heap.end();
            const std::size_t batch_end = evaluation_count + 1 + evaluation_count / 4;
            for (;
                 evaluation_count < batch_end && stale != heap.begin() && heap.front().step != step;
                 ++evaluation_count) {
                worker.poll_cancellation(100);
                pop_entry(heap.data(), stale-- - heap.begin());
            }
            for_each_point(
                heap.end() - stale, cost, worker, [&](std::size_t i, Worker& task_worker) {
                    HeapEntry& entry = stale[i];
                    entry.loss =
                        std::max(entry.loss,
                                 quantize_volume(compute_loss(entry.point, min_loss, task_worker)));
                    entry.step = step;
                });
            while (stale != heap.end()) {
                min_loss = std::min(min_loss, stale->loss);
                std::push_heap(heap.begin(), ++stale);
            }
        }
        selected.push_back(heap.front().point);
        pop_entry(heap.data(), heap.size());
        heap.pop_back();
        worker.add_progress(1.0 / static_cast<double>(count));
    }
    return selected;
}

// A point's contribution is the rectangle between its neighbors in a linked list.
RowIndices remove_from_front_2d(Points front, const double* ref, std::size_t count,
                                Worker& worker) {
    struct Link {
        double x, y;
        std::uint32_t previous, next;
    };
    const auto sentinel = static_cast<std::uint32_t>(front.size);
    Buffer<Link> links(front.size + 1);
    links[sentinel] = {ref[0], ref[1], 0, 0};
    std::uint32_t previous = sentinel;
    for (const auto [x, point] :
         sort_indices(front.size, [&](std::size_t i) { return front[i][0]; }, &worker)) {
        worker.poll_cancellation(10);
        links[point] = {x, front[point][1], previous, sentinel};
        links[std::exchange(previous, point)].next = point;
    }
    const auto compute_loss = [&](std::size_t point, double, Worker&) {
        const Link& link = links[point];
        return (links[link.next].x - link.x) * (links[link.previous].y - link.y);
    };
    Buffer<HeapEntry> entries(front.size);
    for (std::uint32_t point = 0; point < front.size; ++point) {
        worker.poll_cancellation(10);
        entries[point] = {quantize_volume(compute_loss(point, 0, worker)), point, 0};
    }
    return select_greedily(std::move(entries), count, 5, worker, compute_loss,
                           [&](std::size_t point) {
                               links[links[point].previous].next = links[point].next;
                               links[links[point].next].previous = links[point].previous;
                           });
}

// These return `count` points of `front`, which is non-dominated and has no duplicates.
RowIndices include_from_front_2d(Points front, const double* ref, Buffer<HeapEntry> entries,
                                 std::size_t count, Worker& worker) {
    const auto order =
        sort_indices(front.size, [&](std::size_t i) { return front[i][0]; }, &worker);
    Buffer<std::uint32_t> ranks(front.size);
    for (std::uint32_t rank = 0; rank < front.size; ++rank) {
        worker.poll_cancellation(5);
        ranks[order[rank].index] = rank;
    }
    RankSet included(front.size);
    const auto compute_loss = [&](std::size_t point, double, Worker&) {
        const std::size_t next = included.find_next(ranks[point]);
        const std::size_t previous = included.find_previous(ranks[point]);
        const double right = next == RankSet::none ? ref[0] : order[next].key;
        const double top = previous == RankSet::none ? ref[1] : front[order[previous].index][1];
        return (front[point][0] - right) * (top - front[point][1]);
    };
    return select_greedily(std::move(entries), count, 10, worker, compute_loss,
                           [&](std::size_t point) { included.insert(ranks[point]); });
}

RowIndices include_from_front(Points front, const double* ref, std::size_t count, Worker& worker) {
    Buffer<HeapEntry> entries(front.size);
    for (std::uint32_t i = 0; i < front.size; ++i) entries[i] = {-HUGE_VAL, i, HeapEntry::never};
    if (front.dim == 2) return include_from_front_2d(front, ref, std::move(entries), count, worker);
    DynamicTree included(front.dim);
    const auto compute_loss = [&](std::size_t point, double min_loss, Worker& task_worker) {
        ExclusiveRegion region(included, front[point], ref, task_worker);
        const double upper_bound = region.compute_upper_bound();
        return -(upper_bound * tie_margin < -min_loss ? upper_bound
                                                      : std::move(region).compute_volume());
    };
    return select_greedily(std::move(entries), count, estimate_region_cost(count / 2, front.dim),
                           worker, compute_loss, [&](std::int64_t point) {
                               included.prepare_insertion(front[point], worker);
                               included.insert_point(front[point], point);
                           });
}

RowIndices remove_from_front(Points front, const double* ref, std::size_t count, Worker& worker) {
    if (front.dim == 2) return remove_from_front_2d(front, ref, count, worker);
    const bool is_swept = front.dim == 3;
    DynamicTree remaining(front, {}, is_swept ? 2 * count : front.size, worker);
    Buffer<double> bounds(front.size);
    if (is_swept) {
        compute_contributions(front, ref, bounds.data(), worker);
    } else {
        const double bound_cost =
            100 + static_cast<double>(std::min<std::size_t>(front.size, 1000) * front.dim) / 2;
        for_each_point(front.size, bound_cost, worker, [&](std::size_t i, Worker& task_worker) {
            bounds[i] =
                ExclusiveRegion(remaining, front[i], ref, task_worker, i).compute_lower_bound();
        });
    }
    Buffer<HeapEntry> entries(front.size);
    for (std::uint32_t i = 0; i < front.size; ++i) {
        entries[i] = {quantize_volume(bounds[i]), i, is_swept ? 0 : HeapEntry::never};
    }
    const auto compute_loss = [&](std::size_t point, double min_loss, Worker& task_worker) {
        return ExclusiveRegion(remaining, front[point], ref, task_worker, point)
            .compute_volume(min_loss * tie_margin);
    };
    Buffer<PointId> erased_ids;
    return select_greedily(std::move(entries), count, estimate_region_cost(front.size, front.dim),
                           worker, compute_loss, [&](std::size_t point) {
                               remaining.erase_covered(front[point], erased_ids);
                           });
}

// One sweep gives all contributions, which is cheaper than preparing for several removals.
std::int64_t find_least_contributor(const InsidePoints& inside, std::size_t row_count,
                                    Worker& worker) {
    const Points points = inside.get_points();
    Buffer<double> volumes(points.size), row_volumes(row_count, 0.0);
    compute_contributions(points, inside.get_ref(), volumes.data(), worker);
    for (std::size_t i = 0; i < points.size; ++i)
        row_volumes[inside.get_row(i)] = quantize_volume(volumes[i]);
    return std::ranges::min_element(row_volumes) - row_volumes.begin();
}

}  // namespace

void pad_selection(RowIndices& rows, std::size_t count, std::size_t size) {
    if (rows.size() == count) return;
    RowMask is_selected(size, 0);
    for (const std::int64_t row : rows) is_selected[row] = 1;
    for (std::int64_t row = 0; rows.size() < count; ++row) {
        if (!is_selected[row]) rows.push_back(row);
    }
}

RowIndices include_greedily(Points points, const double* ref, std::size_t count, Worker& worker) {
    InsidePoints inside(points, ref, worker);
    inside.remove_dominated(worker);
    inside.rescale_axes(worker);
    const Points front = inside.get_points();
    RowIndices rows =
        include_from_front(front, inside.get_ref(), std::min(count, front.size), worker);
    for (std::int64_t& row : rows) row = inside.get_row(row);
    pad_selection(rows, count, points.size);
    return rows;
}

RowIndices remove_greedily(Points points, const double* ref, std::size_t count, Worker& worker) {
    InsidePoints inside(points, ref, worker);
    inside.rescale_axes(worker);
    if (count == 1 && (points.dim == 2 || points.dim == 3)) {
        return {find_least_contributor(inside, points.size, worker)};
    }
    // Rows that contribute 0 go first, in ascending order. That leaves the last of equal rows.
    const Points candidates = inside.get_points();
    const RowMask mask = find_nondominated(candidates, Duplicates::keep_last, worker);
    PointList front{points.dim};
    front.values.reserve(candidates.size * points.dim);
    RowIndices rows;
    for (std::size_t row = 0, i = 0; row < points.size && rows.size() < count; ++row) {
        worker.poll_cancellation(10);
        const bool is_inside = i < candidates.size && inside.get_row(i) == row;
        if (is_inside && mask[i]) {
            front.values.insert(front.values.end(), candidates[i], candidates[i + 1]);
            front.ids.push_back(row);
        } else {
            rows.push_back(row);
        }
        i += is_inside;
    }
    if (rows.size() == count) return rows;
    for (const auto point :
         remove_from_front(front.get_points(), inside.get_ref(), count - rows.size(), worker)) {
        rows.push_back(front.ids[point]);
    }
    return rows;
}

}  // namespace evogauge::contributions
