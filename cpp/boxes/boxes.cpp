// One box for each local upper bound of the front (Lacour, Klamroth and Fonseca, 2017): n + 1 in
// two objectives, at most 2n + 1 in three, and O(n^(d/2)) beyond.
//
// The last axis is swept. On the others, the non-dominated region is a union of orthants below
// local upper bounds, each with one defining point per axis. The first point inside an orthant
// erases its bound, which gives a box and some child bounds. The tree of bounds is traversed depth
// first, so the boxes can be counted in O(n d) memory before any is stored. Ties are broken by
// rank, and boxes without volume are omitted.
#include "boxes/boxes.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "distance/dominator_measure.hpp"
#include "hypervolume/inside.hpp"
#include "support/simd.hpp"
#include "support/sort.hpp"

namespace evogauge::boxes {
namespace {

constexpr std::size_t corner_lanes = simd::lanes<Rank>;

}  // namespace

Decomposition::Decomposition(Points points, const double* ideal, const double* ref, Worker& worker)
    : last_axis_(points.dim - 1) {
    hypervolume::InsidePoints inside(points, ref, worker);
    inside.remove_dominated(worker);
    const Points front = inside.get_points();
    size_ = front.size;
    stride_ = size_ + 1 + corner_lanes;
    const auto order =
        sort_indices(size_, [&](std::size_t i) { return front[i][last_axis_]; }, &worker);
    rows_.assign((size_ + 1) * last_axis_ + corner_lanes, 0);
    columns_.assign(stride_ * last_axis_, 0);
    values_.reserve((size_ + 2) * points.dim);
    for (std::size_t j = 0; j < last_axis_; ++j) {
        values_.push_back(ideal[j]);
        Rank rank = 0;
        const auto get_key = [&](std::size_t i) { return front[order[i].index][j]; };
        for (const auto [value, index] : sort_indices(size_, get_key, &worker)) {
            worker.poll_cancellation(30);
            rows_[index * last_axis_ + j] = columns_[j * stride_ + index] = ++rank;
            values_.push_back(value);
        }
        values_.push_back(ref[j]);
    }
    values_.push_back(ideal[last_axis_]);
    for (const KeyedIndex& point : order) values_.push_back(point.key);
    values_.push_back(ref[last_axis_]);
}

// Finds the first point inside the orthant of a bound. It is usually found by a short scan. If the
// scans turn out to be long, as where two objectives alone conflict, a k-d tree completes them.
class Decomposition::PointFinder {
public:
    PointFinder(const Decomposition& decomposition, Worker& worker)
        : decomposition_(decomposition), query_(decomposition.last_axis_ + 1), worker_(worker) {}
    PointFinder(const PointFinder&) = delete;
    PointFinder& operator=(const PointFinder&) = delete;

    // No point before `start` is inside.
    std::size_t find_first_inside(const Rank* bound, std::size_t start) {
        const std::size_t axis_count = decomposition_.last_axis_, stride = decomposition_.stride_;
        const Rank* columns = decomposition_.columns_.data();
        const std::size_t end = start + max_scan_length / 4;
        for (std::size_t first = start; first < end || !search_; first += corner_lanes) {
            std::uint64_t inside = 1U << corner_lanes;
            for (std::size_t j = 0; j < axis_count; ++j) {
                const std::uint64_t below = simd::get_less_mask(
                    simd::load(columns + j * stride + first), simd::broadcast(bound[j]));
                inside = j == 0 ? below : inside & below;
            }
            if (inside == 0) continue;
            worker_.poll_cancellation(axis_count * (first - start) / corner_lanes);
            if (first - start > max_scan_length) count_long_scan(first - start);
            return first + std::countr_zero(inside) % corner_lanes;
        }
        for (std::size_t j = 0; j < axis_count; ++j) query_[j + 1] = bound[j] - 1;
        first_index_ = static_cast<double>(decomposition_.size_);
        const std::uint32_t query_index = 0;
        search_->run_batch({&query_index, 1}, -infinity, worker_);
        return static_cast<std::size_t>(first_index_);
    }

private:
    // A scan of this many points takes about as long as a search, or as indexing two points.
    static constexpr std::size_t max_scan_length = 1024;

    void count_long_scan(std::size_t length) {
        const std::size_t size = decomposition_.size_, dim = query_.size();
        excess_length_ += length - max_scan_length;
        if (excess_length_ < size * max_scan_length / 2) return;
        // Each row holds a point's index, and then its ranks.
        Buffer<double> rows(size * dim);
        for (std::size_t i = 0; i < size; ++i) {
            worker_.poll_cancellation(2 * dim);
            rows[i * dim] = static_cast<double>(i);
            std::copy_n(&decomposition_.rows_[i * (dim - 1)], dim - 1, &rows[i * dim + 1]);
        }
        tree_.emplace(Points{rows.data(), size, dim}, size, SplitRule::cyclic, worker_);
        search_.emplace(*tree_, Points{query_.data(), 1, dim}, DominatorKeyMeasure{}, nullptr,
                        &first_index_);
    }

    const Decomposition& decomposition_;
    Buffer<double> query_;
    double first_index_ = 0;
    std::size_t excess_length_ = 0;
    std::optional<KdTree> tree_;
    std::optional<BatchSearch<DominatorKeyMeasure>> search_;
    Worker& worker_;
};

// Calls visit(lower ranks, upper ranks, upper rank on the last axis) for each box with a positive
// volume, until it returns false. The lower rank on the last axis is 0.
template <class Visit>
void Decomposition::visit_boxes(Worker& worker, Visit visit) const {
    const std::size_t axis_count = last_axis_;
    // A node holds a bound's ranks, its defining points and the first point that could erase it.
    const std::size_t width = 2 * axis_count + 1;
    Buffer<Rank> stack(width, static_cast<Rank>(size_));
    std::fill_n(stack.begin(), axis_count, static_cast<Rank>(size_ + 1));
    stack.back() = 0;
    Buffer<Rank> node(width);
    Buffer<Rank> lower(round_up(axis_count, corner_lanes));
    Buffer<Rank> max_other_ranks(lower.size());
    PointFinder finder(*this, worker);
    for (std::size_t stack_size = width; stack_size > 0;) {
        stack_size -= width;
        std::copy_n(stack.data() + stack_size, width, node.data());
        const Rank* bound = node.data();
        const std::size_t point = finder.find_first_inside(bound, node.back());
        worker.poll_cancellation(20 + axis_count * axis_count);
        const Rank* point_ranks = rows_.data() + point * axis_count;
        for (std::size_t j = 0; j < axis_count; j += corner_lanes) {
            const auto axis = simd::iota<Rank>() + static_cast<Rank>(j);
            auto earlier = simd::load(point_ranks + j);
            simd::Vec<Rank> others{};
            for (Rank k = 0; k < static_cast<Rank>(axis_count); ++k) {
                const auto ranks = simd::load(rows_.data() + node[axis_count + k] * axis_count + j);
                earlier = axis > k ? simd::max(earlier, ranks) : earlier;
                others = axis != k ? simd::max(others, ranks) : others;
            }
            simd::store(lower.data() + j, earlier);
            simd::store(max_other_ranks.data() + j, others);
        }
        const auto last_rank = static_cast<Rank>(point + 1);
        bool has_volume = get_value(last_axis_, 0) < get_value(last_axis_, last_rank);
        const std::size_t required_size = stack_size + axis_count * width;
        if (stack.size() < required_size) stack.resize(2 * required_size);
        for (std::size_t j = 0; j < axis_count; ++j) {
            has_volume &= get_value(j, lower[j]) < get_value(j, bound[j]);
            // A child exists on the axes where all other defining points remain valid.
            if (point_ranks[j] <= max_other_ranks[j]) continue;
            Rank* child = stack.data() + std::exchange(stack_size, stack_size + width);
            std::copy_n(node.data(), width, child);
            child[j] = point_ranks[j];
            child[axis_count + j] = static_cast<Rank>(point);
            child[width - 1] = last_rank;
        }
        if (has_volume && !visit(lower.data(), bound, last_rank)) return;
    }
}

std::size_t Decomposition::count_boxes(std::size_t limit, Worker& worker) const {
    std::size_t count = 0;
    visit_boxes(worker, [&](const Rank*, const Rank*, Rank) { return ++count <= limit; });
    return count;
}

void Decomposition::write_corners(double* lower, double* upper, double box_progress,
                                  Worker& worker) const {
    visit_boxes(worker, [&](const Rank* lower_ranks, const Rank* upper_ranks, Rank last_rank) {
        for (std::size_t j = 0; j < last_axis_; ++j) {
            *lower++ = get_value(j, lower_ranks[j]);
            *upper++ = get_value(j, upper_ranks[j]);
        }
        *lower++ = get_value(last_axis_, 0);
        *upper++ = get_value(last_axis_, last_rank);
        worker.add_progress(box_progress);
        return true;
    });
}

RankedBoxes Decomposition::collect_ranked_boxes(std::size_t count, Worker& worker) const {
    RankedBoxes boxes{last_axis_ + 1, size_ + 2, values_, {}};
    boxes.sides.resize(count * boxes.dim);
    RankedBoxes::Side* side = boxes.sides.data();
    visit_boxes(worker, [&](const Rank* lower_ranks, const Rank* upper_ranks, Rank last_rank) {
        for (std::size_t j = 0; j < last_axis_; ++j) *side++ = {lower_ranks[j], upper_ranks[j]};
        *side++ = {0, last_rank};
        worker.add_progress(1.0 / static_cast<double>(count));
        return true;
    });
    return boxes;
}

}  // namespace evogauge::boxes
