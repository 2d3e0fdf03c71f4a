// Uncovered volume that keeps its relative accuracy, however small it is compared with its box.
//
// The exact methods give covered volume, and subtracting that from the box is accurate only if the
// box is not much larger than the result. A larger box is split at a pivot into disjoint boxes
// (Jaszkiewicz, 2018), which adds only positive terms. The partial sum is a lower bound on the
// result, so subtraction becomes safe in larger boxes as the recursion proceeds.
#include "contributions/uncovered.hpp"

#include <algorithm>
#include <cmath>

#include "contributions/covered_rows.hpp"
#include "dominance/staircase.hpp"
#include "hypervolume/dispatch.hpp"
#include "hypervolume/inclusion_exclusion.hpp"
#include "hypervolume/split_and_slice.hpp"

namespace evogauge::contributions {
namespace {

using namespace hypervolume;

// The maximum ratio of a box's volume to the result: for the only box, and for one of many.
constexpr double max_single_box_ratio = 0x1p12;
constexpr double max_partial_box_ratio = 0x1p10;
// A subtraction of at most this many nanoseconds is tried even if it may prove inaccurate.
constexpr double max_speculative_cost = 100e3;
// Up to this row count, inclusion-exclusion is faster than ranking.
constexpr std::size_t max_inclusion_exclusion_rows = 10;
constexpr std::size_t max_unswept_rows = 5, max_unfiltered_rows = 8;
constexpr double min_solved_volume = 0x1p-900;

double compute_covered_by_subsets(const ReferenceOffsets& offsets, const double* low,
                                  const double* high) {
    alignas(cache_line) double
        rows[(max_inclusion_exclusion_rows + 2) * get_padded_width(max_objectives)];
    const std::size_t width = get_padded_width(offsets.dim);
    const auto write_row = [&](std::size_t index, const double* row, double padding) {
        simd::store(rows + (index + 1) * width - simd::lanes<double>, simd::broadcast(padding));
        return std::copy_n(row, offsets.dim, rows + index * width) - offsets.dim;
    };
    for (std::size_t i = 0; i < offsets.size; ++i) write_row(i, offsets[i], 1);
    const Box box{write_row(offsets.size, low, 0), write_row(offsets.size + 1, high, 1)};
    return compute_inclusion_exclusion(rows, offsets.dim, (std::uint64_t{1} << offsets.size) - 1,
                                       box);
}

// Sweeps the third axis downwards. The area that a row newly covers was uncovered above that row.
double sweep_uncovered_3d(const ReferenceOffsets& rows, const double* low, const double* high,
                          Worker& worker) {
    Staircase staircase;
    const auto cover_area = [&](const double* row) {
        return staircase.insert_step({-row[0], -row[1], 0}, -low[0], -low[1], [](std::int64_t) {})
            .value_or(0);
    };
    double volume = 0;
    for (const auto [negated_z, row] :
         sort_indices(rows.size, [&](std::size_t i) { return -rows[i][2]; }, &worker)) {
        worker.poll_cancellation(50);
        volume += cover_area(rows[row]) * (high[2] + negated_z);
    }
    return volume + cover_area(high) * (high[2] - low[2]);
}

class UncoveredVolumeSum {
public:
    UncoveredVolumeSum(double cutoff, Worker& worker) : cutoff_(cutoff), worker_(worker) {}

    double get_total() const { return total_; }

    void add_front(const ClippedFront& clipped, double factor, bool is_root = false) {
        const RankedFront& front = clipped.front;
        total_ += factor * clipped.uncovered_volume;
        if (front.size < 2 || total_ > cutoff_) return;
        factor *= clipped.factor;
        const double local_box_volume = compute_box_volume(front.axes);
        const double box = factor * local_box_volume;
        const bool is_safe = box <= max_partial_box_ratio * std::max(total_, lower_bound_);
        const bool is_cheap = estimate_cost(front.size, front.dim) < max_speculative_cost;
        // With a finite `cutoff_`, small steps allow an early exit.
        const bool is_solved_directly =
            is_safe ? is_cheap || std::isinf(cutoff_) : is_cheap && is_root;
        if (is_solved_directly && local_box_volume > min_solved_volume) {
            const double uncovered =
                factor *
                std::max(0.0, local_box_volume - compute_covered_volume(front, local_box_volume));
            if (is_safe || box <= max_single_box_ratio * (total_ + uncovered)) {
                total_ += uncovered;
                return;
            }
            lower_bound_ = total_ + uncovered - box * 0x1p-40;
        }
        const Split split(front, analyze_front(front).pivot);
        for (std::size_t child = 0; child < split.get_child_count() && total_ <= cutoff_ && box > 0;
             ++child) {
            worker_.poll_cancellation(200 + 4 * front.size * front.dim);
            add_front(split.clip_child(child, worker_), factor);
        }
    }

private:
    double compute_covered_volume(const RankedFront& front, double box) const {
        const double weight = 0x1p80 / box;
        return static_cast<double>(
                   compute_ranked_volume(front, RecursionNode{&worker_, weight, 0, {}, {}})) /
               weight;
    }

    double cutoff_;
    Worker& worker_;
    double total_ = 0;
    double lower_bound_ = 0;  // a lower bound from a subtraction that was not accurate enough
};

double subtract_or_split(const ReferenceOffsets& rows, const double* low, const double* high,
                         double cutoff, Worker& worker) {
    if (rows.size <= max_inclusion_exclusion_rows) {
        double box = 1;
        for (std::size_t j = 0; j < rows.dim; ++j) box *= high[j] - low[j];
        if (rows.size == 0) return box;
        worker.poll_cancellation((rows.dim << rows.size) / 16);
        const double uncovered = box - compute_covered_by_subsets(rows, low, high);
        if (box <= max_single_box_ratio * uncovered) return uncovered;
    }
    // The upper corner is ranked as a last row, and excluded from the selection.
    ReferenceOffsets rows_with_corner(rows.size + 1, rows.dim);
    std::copy_n(high, rows.dim, std::copy(rows[0], rows[rows.size], rows_with_corner[0]));
    Buffer<double> values;
    const RankedFront front = rank_offsets(rows_with_corner, values, worker, low);
    PointMask selected(front.stride / word_bits);
    std::fill(selected.begin(), selected.end(), ~std::uint64_t{0});
    selected.back() = (std::uint64_t{1} << rows.size % word_bits) - 1;
    UncoveredVolumeSum sum(cutoff, worker);
    BoxCopy box(front);
    sum.add_front(clip_front(front, selected, box, worker), 1, true);
    return sum.get_total();
}

}  // namespace

double compute_uncovered_volume(const ReferenceOffsets& rows, const double* low, const double* high,
                                double cutoff, Worker& worker) {
    if (rows.dim == 3 && rows.size > max_unswept_rows)
        return sweep_uncovered_3d(rows, low, high, worker);
    if (rows.size <= max_unfiltered_rows) return subtract_or_split(rows, low, high, cutoff, worker);
    return subtract_or_split(remove_covered_rows(rows, low, worker), low, high, cutoff, worker);
}

}  // namespace evogauge::contributions
