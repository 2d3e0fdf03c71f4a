#include "distance/partition.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "support/sort.hpp"

namespace evogauge {
namespace {

// Branchless quickselect. It stops once at most `tolerance` keys can be on the wrong side of
// `middle`, and returns the last pivot.
std::int64_t partition_keys(std::int64_t* first, std::int64_t* middle, std::int64_t* last,
                            Worker& worker) {
    constexpr int max_rounds = 24;
    const std::ptrdiff_t tolerance = std::max<std::ptrdiff_t>((last - first) / 128, 2);
    std::int64_t pivot = *middle;
    for (int round = 0; round < max_rounds && last - first > tolerance; ++round) {
        const std::ptrdiff_t size = last - first;
        const std::int64_t a = first[size / 4], b = first[size / 2], c = first[size * 3 / 4];
        pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
        std::int64_t* boundary = first;
        for (std::int64_t* next = first; next < last; ++next) {
            const std::int64_t key = *next;
            *next = *boundary;
            *boundary = key;
            boundary += key < pivot;
        }
        worker.poll_cancellation(size);
        if (boundary == middle) break;
        (boundary < middle ? first : last) = boundary;
    }
    return pivot;
}

}  // namespace

Partition::Partition(Points points, std::size_t leaf_size, SplitRule split_rule)
    : points_(points),
      leaf_size_(leaf_size),
      split_rule_(split_rule),
      row_mask_(std::bit_ceil(validate_point_count(points.size)) - 1),
      keys_(points.size) {
    std::iota(keys_.begin(), keys_.end(), 0);
}

std::size_t Partition::get_middle(Range range) const {
    return range.begin + std::bit_floor((range.end - range.begin - 1) / leaf_size_) * leaf_size_;
}

Partition::Split Partition::split_range(Range range, Worker& worker) {
    const std::size_t middle = get_middle(range), objective = choose_objective(range);
    std::int64_t* const keys = keys_.data();
    for_each_chunk(range.end - range.begin, &worker,
                   [=, mask = row_mask_, points = points_](std::size_t begin, std::size_t end) {
                       for (std::size_t slot = range.begin + begin; slot < range.begin + end;
                            ++slot) {
                           const std::int64_t row = keys[slot] & mask;
                           keys[slot] = (to_ordered_bits(points[row][objective]) & ~mask) | row;
                       }
                   });
    const std::int64_t pivot =
        partition_keys(keys + range.begin, keys + middle, keys + range.end, worker);
    return {{range.begin, middle, objective},
            {middle, range.end, objective},
            points_[pivot & row_mask_][objective]};
}

void Partition::split_to_leaves(Range range, Worker& worker, FunctionRef<void(Range)> visit_leaf) {
    if (is_leaf(range)) return visit_leaf(range);
    const Split split = split_range(range, worker);
    split_to_leaves(split.left, worker, visit_leaf);
    split_to_leaves(split.right, worker, visit_leaf);
}

// Compares the widths of a sample. The cyclic rule skips objectives that are constant in it.
std::size_t Partition::choose_objective(Range range) const {
    const std::size_t size = range.end - range.begin;
    const std::size_t step = size / (size < 512 ? 8 : 32);
    std::size_t widest_objective = (range.objective + 1) % points_.dim;
    double max_width = 0;
    for (std::size_t count = 0, objective = widest_objective; count < points_.dim; ++count) {
        double low = HUGE_VAL, high = -HUGE_VAL;
        for (std::size_t slot = range.begin; slot < range.end; slot += step) {
            const double value = points_[get_row(slot)][objective];
            low = std::min(low, value);
            high = std::max(high, value);
        }
        if (high - low > max_width) {
            if (split_rule_ == SplitRule::cyclic) return objective;
            max_width = high - low;
            widest_objective = objective;
        }
        objective = objective + 1 == points_.dim ? 0 : objective + 1;
    }
    return widest_objective;
}

}  // namespace evogauge
