#include "estimate/subset_node.hpp"

#include <algorithm>
#include <cmath>

#include "support/reproducible_simd.hpp"
#include "support/sort.hpp"

namespace evogauge::estimate {
namespace {

// In points. Their columns stay in the cache.
constexpr std::size_t max_column_size = 1024;

}  // namespace

SubsetNode::SubsetNode(const hypervolume::ReferenceOffsets& offsets, Worker& worker)
    : offsets_(&offsets),
      rows_(validate_point_count(offsets.size)),
      box_(offsets.dim, Interval{0, 0, HUGE_VAL}) {
    for_each_chunk(rows_.size(), &worker, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) rows_[i] = static_cast<std::uint32_t>(i);
    });
}

SubsetNode::SubsetNode(const SubsetNode& parent, std::size_t child_index, Worker& worker)
    : offsets_(parent.offsets_), box_(parent.box_) {
    for (std::size_t earlier = 0; earlier < child_index; ++earlier) {
        Interval& interval = box_[parent.child_axes_[earlier]];
        interval.high = interval.pivot;
    }
    const std::size_t axis = parent.child_axes_[child_index];
    box_[axis].low = box_[axis].pivot;
    Buffer<std::uint32_t> rows(parent.get_size());
    std::size_t size = 0;
    for_each_chunk(rows.size(), &worker, [&](std::size_t begin, std::size_t end) {
        const double* values = (*offsets_)[0] + axis;
        const double low = box_[axis].low;
        const std::size_t dim = get_dim();
        std::size_t count = size;
        for (std::size_t i = begin; i < end; ++i) {
            const std::uint32_t row = parent.rows_[i];
            rows[count] = row;
            count += values[row * dim] > low;
        }
        size = count;
    });
    rows_.resize(size);
    std::copy_n(rows.data(), size, rows_.data());
}

std::size_t SubsetNode::get_heap_bytes() const {
    return get_size() * sizeof(std::uint32_t) + get_dim() * (sizeof(Interval) + 1) + 3 * cache_line;
}

std::size_t SubsetNode::load_columns(std::size_t first, LengthColumns& columns, double* maxima,
                                     Worker& worker) const {
    const std::size_t dim = get_dim(), count = std::min(get_size() - first, max_column_size);
    worker.poll_cancellation(200 + 2 * count * dim);
    const std::uint32_t* rows = rows_.data() + first;
    for (std::size_t j = 0; j < dim; ++j) {
        const double* values = (*offsets_)[0] + j;
        double* lengths = columns.get_column(j);
        for (std::size_t i = 0; i < count; ++i) lengths[i] = values[rows[i] * dim];
        simd::store(lengths + count, simd::Doubles{});
    }
    for (std::size_t j = 0; j < dim; ++j) {
        double* lengths = columns.get_column(j);
        const simd::Doubles low = simd::broadcast(box_[j].low),
                            high = simd::broadcast(box_[j].high);
        simd::Doubles column_maxima = simd::broadcast(maxima[j]);
        for (std::size_t i = 0; i < count; i += simd::width) {
            const simd::Doubles clipped = simd::min(simd::load(lengths + i), high);
            column_maxima = simd::max(column_maxima, clipped);
            simd::store(lengths + i, simd::max(clipped, low) - low);
        }
        maxima[j] = simd::reduce_max(column_maxima);
    }
    return columns.compute_volumes(count);
}

SplitBounds SubsetNode::split_box(Worker& worker) {
    LengthColumns columns(std::min(get_size(), max_column_size), get_dim());
    double maxima[hypervolume::max_objectives];
    std::fill_n(maxima, get_dim(), 0);
    std::size_t pivot_row = 0;
    double max_volume = -1;
    for (std::size_t first = 0; first < get_size(); first += max_column_size) {
        const std::size_t largest = load_columns(first, columns, maxima, worker);
        if (columns.get_volumes()[largest] <= max_volume) continue;
        max_volume = columns.get_volumes()[largest];
        pivot_row = rows_[first + largest];
    }
    Buffer<SplitBounds::Side> sides(get_dim());
    for (std::size_t j = 0; j < get_dim(); ++j) {
        Interval& interval = box_[j];
        interval.high = maxima[j];
        interval.pivot = std::min((*offsets_)[pivot_row][j], interval.high);
        sides[j] = {interval.high - interval.low, interval.pivot - interval.low};
    }
    SplitBounds split(sides);
    for (std::size_t first = 0; first < get_size(); first += max_column_size) {
        if (get_size() > max_column_size) load_columns(first, columns, maxima, worker);
        split.add_points(columns);
    }
    child_axes_.reserve(split.get_children().size());
    for (const SplitBounds::Child& child : split.get_children()) {
        child_axes_.push_back(static_cast<std::uint8_t>(child.axis));
    }
    return split;
}

hypervolume::ReferenceOffsets SubsetNode::copy_offsets() const {
    hypervolume::ReferenceOffsets clipped(get_size(), get_dim());
    for (std::size_t i = 0; i < get_size(); ++i) {
        const double* row = (*offsets_)[rows_[i]];
        for (std::size_t j = 0; j < get_dim(); ++j) {
            clipped[i][j] = std::min(row[j], box_[j].high) - box_[j].low;
        }
    }
    return clipped;
}

}  // namespace evogauge::estimate
