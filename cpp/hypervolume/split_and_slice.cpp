#include "hypervolume/split_and_slice.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace evogauge::hypervolume {
namespace {

std::uint32_t count_above_rank(const RankedFront& front, std::size_t axis, Rank rank) {
    std::uint32_t count = 0;
    for (std::size_t start = 0; start < front.stride; start += word_bits) {
        count += std::popcount(get_mask_above(front.get_column(axis) + start, rank));
    }
    return count;
}

}  // namespace

FrontAnalysis analyze_front(const RankedFront& front) {
    Buffer<float> costs(front.size, 0);
    Buffer<float> growths(front.size, 0);
    const float inverse_size = 1 / static_cast<float>(front.size);
    std::size_t slice_axis = 0;
    std::size_t max_short_count = 0;
    std::size_t short_pairs = 0;
    std::size_t ordered_pairs = 0;
    for (std::size_t j = 0; j < front.dim; ++j) {
        const Rank* column = front.get_column(j);
        const Rank high = front.axes[j].high;
        const Buffer<Rank> above = count_points_above(front, j);
        const std::size_t top_count = above.size() > 1 ? above[1] : front.size;
        const std::size_t short_count = front.size - top_count;
        slice_axis = short_count > max_short_count ? j : slice_axis;
        max_short_count = std::max(max_short_count, short_count);
        int above_sum = 0;
        for (std::size_t i = 0; i < front.size; ++i) {
            const Rank above_count = above[high - column[i]];
            const float fraction = above_count * inverse_size;
            const float cube = fraction * fraction * fraction;
            costs[i] += cube * cube;
            growths[i] += fraction;
            above_sum += above_count;
        }
        short_pairs += short_count * (short_count - 1) / 2;
        ordered_pairs += above_sum - short_count * top_count;
    }
    const std::size_t pivot = std::min_element(costs.begin(), costs.end()) - costs.begin();
    const double tied_fraction = 1 - (ordered_pairs + 1.0) / (short_pairs + 1.0);
    return {pivot, costs[pivot], growths[pivot], slice_axis, tied_fraction};
}

Split::Split(const RankedFront& front, std::size_t pivot) : front_(front), pivot_(pivot) {
    children_.reserve(front.dim);
    for (std::uint32_t j = 0; j < front.dim; ++j) {
        const Rank rank = front.get_column(j)[pivot];
        const Rank high = front.axes[j].high;
        if (rank == high) continue;
        const std::uint32_t size = count_above_rank(front, j, rank);
        const std::uint32_t short_count =
            size - count_above_rank(front, j, static_cast<Rank>(high - 1));
        children_.push_back({size * size / (short_count + 0.1), j, size});
    }
    sort_by_key(children_.data(), children_.size());
}

ClippedFront Split::clip_child(std::size_t child, Worker& worker) const {
    BoxCopy box(front_);
    for (std::size_t earlier = 0; earlier < child; ++earlier) {
        const std::size_t axis = children_[earlier].axis;
        box[axis].high = front_.get_column(axis)[pivot_];
    }
    const std::size_t axis = children_[child].axis;
    box[axis].low = front_.get_column(axis)[pivot_];
    PointMask above(front_.stride / word_bits);
    for (std::size_t word = 0; word < above.size(); ++word)
        above[word] = get_mask_above(front_.get_column(axis) + word * word_bits, box[axis].low);
    return clip_front(front_, above, box, worker);
}

Slices::Slices(const RankedFront& front, std::size_t axis) : front_(front.size, front.dim) {
    Buffer<Rank> positions = count_points_above(front, axis);
    Buffer<Rank> order(front.size);
    for (std::size_t i = 0; i < front.size; ++i) {
        const Rank depth = front.axes[axis].high - front.get_column(axis)[i];
        order[positions[depth]++] = static_cast<Rank>(i);
    }
    front_.axes = front.axes;
    for (std::size_t j = 0; j < front.dim; ++j) {
        std::transform(order.rbegin(), order.rend(), front_.get_column(j),
                       [column = front.get_column(j)](Rank point) { return column[point]; });
    }
}

ClippedFront Slices::clip_child(std::size_t point, Worker& worker) const {
    PointMask successors(front_.stride / word_bits);
    std::fill(successors.begin(), successors.end(), 0);
    std::fill(successors.begin() + point / word_bits, successors.end(), ~std::uint64_t{0});
    successors.back() >>= front_.stride - front_.size;
    successors[point / word_bits] &= ~std::uint64_t{1} << point % word_bits;
    BoxCopy box(front_);
    for (std::size_t j = 0; j < front_.dim; ++j) box[j].high = front_.get_column(j)[point];
    return clip_front(front_, successors, box, worker);
}

}  // namespace evogauge::hypervolume
