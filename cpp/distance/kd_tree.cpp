#include "distance/kd_tree.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "support/sort.hpp"

namespace evogauge {
namespace {

constexpr double padding = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t min_parallel_points = 16'000;

// Each tree level costs a pass over the points, and saves each query part of its scan.
std::size_t choose_leaf_size(Points points, std::size_t query_count) {
    constexpr std::size_t pass_cost = 12 * simd::lanes<double>;  // in scans of one value
    constexpr std::size_t max_flat_values = 128 * simd::lanes<double>;
    const std::size_t balanced_size = pass_cost * points.size / (query_count * points.dim + 1);
    const std::size_t leaf = round_up(std::max<std::size_t>(balanced_size, 16), KdTree::block_size);
    const bool is_flat = 4 * leaf > points.size || points.size * points.dim <= max_flat_values;
    return is_flat ? round_up(points.size, KdTree::block_size) : leaf;
}

using Range = Partition::Range;

// Splits `root_range` into at least two ranges per thread.
std::vector<Range> split_for_threads(Partition& partition, Range root_range, Worker& worker) {
    std::vector<Range> ranges{root_range};
    if (root_range.end < min_parallel_points || worker.get_thread_count() == 1) return ranges;
    while (ranges.size() < 2 * worker.get_thread_count() && !partition.is_leaf(ranges.front())) {
        std::vector<Range> halves(2 * ranges.size(), Range{});
        worker.for_each(ranges.size(), [&](std::size_t index, Worker& worker) {
            if (partition.is_leaf(ranges[index])) {
                halves[2 * index] = ranges[index];
            } else {
                const Partition::Split split = partition.split_range(ranges[index], worker);
                halves[2 * index] = split.left;
                halves[2 * index + 1] = split.right;
            }
        });
        std::erase_if(halves, [](Range range) { return range.begin == range.end; });
        ranges = std::move(halves);
    }
    return ranges;
}

}  // namespace

KdTree::KdTree(Points points, std::size_t query_count, SplitRule split_rule, Worker& worker)
    : size_(points.size), dim_(points.dim), leaf_size_(choose_leaf_size(points, query_count)) {
    validate_point_count(std::max(size_, query_count));
    columns_.resize(round_up(size_, block_size) * dim_);
    for (std::size_t nodes = leaf_count(); nodes > 1; ++height_) {
        nodes = (nodes + fanout - 1) / fanout;
        first_node_[height_ + 2] = first_node_[height_ + 1] + nodes;
    }
    if (height_ == 0) {
        constexpr std::size_t chunk_size = 64 * block_size;
        for (std::size_t begin = 0; begin < size_; begin += chunk_size) {
            fill_blocks(points, begin, std::min(size_, begin + chunk_size));
            worker.poll_cancellation(std::min(size_, chunk_size) * dim_);
        }
        return;
    }

    boxes_.assign(get_boxes_offset(height_ + 1, 0), padding);
    rows_.resize(size_);
    Partition partition(points, leaf_size_, split_rule);
    const auto ranges = split_for_threads(partition, {0, size_, dim_ - 1}, worker);
    worker.for_each(ranges.size(), [&](std::size_t index, Worker& worker) {
        partition.split_to_leaves(ranges[index], worker, [&](Range leaf) {
            for (std::size_t slot = leaf.begin; slot < leaf.end; ++slot) {
                rows_[slot] = partition.get_row(slot);
            }
            fill_blocks(points, leaf.begin, leaf.end);
            bound_leaf(leaf.begin / leaf_size_);
            worker.poll_cancellation(leaf_size_ * dim_);
        });
    });
    for (std::size_t level = 1; level < height_; ++level) {
        for (std::size_t node = 0; node < first_node_[level + 1] - first_node_[level]; ++node) {
            bound_node(level, node);
        }
    }
}

void KdTree::fill_blocks(Points points, std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += block_size) {
        double* values = columns_.data() + first * dim_;
        const std::size_t count = std::min(block_size, end - first);
        if (count < block_size) std::fill_n(values, block_size * dim_, padding);
        for (std::size_t lane = 0; lane < count; ++lane) {
            const double* point = points[get_row(first + lane)];
            for (std::size_t k = 0; k < dim_; ++k) values[k * block_size + lane] = point[k];
        }
    }
}

// In both functions NaN is the first argument of min and max, which then ignore it.
void KdTree::bound_leaf(std::size_t leaf) {
    const std::size_t begin = leaf * leaf_size_, end = std::min(begin + leaf_size_, size_);
    double* box = get_child_box(0, leaf);
    for (std::size_t k = 0; k < dim_; ++k, box += 2 * fanout) {
        auto low = simd::broadcast(infinity), high = -low;
        for (std::size_t first = begin; first < end; first += block_size) {
            for (std::size_t lane = 0; lane < block_size; lane += simd::lanes<double>) {
                const auto values = simd::load(get_block(first) + k * block_size + lane);
                low = simd::min(values, low);
                high = simd::max(values, high);
            }
        }
        box[0] = simd::reduce_min(low);
        box[fanout] = simd::reduce_max(high);
    }
}

void KdTree::bound_node(std::size_t level, std::size_t node) {
    const double* children = get_boxes(level, node);
    double* box = get_child_box(level, node);
    for (std::size_t k = 0; k < dim_; ++k, box += 2 * fanout, children += 2 * fanout) {
        box[0] = infinity;
        box[fanout] = -infinity;
        for (std::size_t child = 0; child < fanout; ++child) {
            box[0] = simd::min(children[child], box[0]);
            box[fanout] = simd::max(children[fanout + child], box[fanout]);
        }
    }
}

Buffer<std::uint32_t> KdTree::compute_row_slots() const {
    Buffer<std::uint32_t> slots(size_);
    for (std::size_t slot = 0; slot < size_; ++slot) slots[get_row(slot)] = slot;
    return slots;
}

void KdTree::decrease_value(std::size_t slot, std::size_t objective, double value) {
    const std::size_t lane = slot % block_size;
    columns_[(slot - lane) * dim_ + objective * block_size + lane] = value;
    std::size_t node = slot / leaf_size_;
    for (std::size_t level = 0; level < height_; ++level, node /= fanout) {
        double& low = get_child_box(level, node)[objective * 2 * fanout];
        low = std::min(low, value);
    }
}

}  // namespace evogauge
