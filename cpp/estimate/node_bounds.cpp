// Let v_i be the fraction of a box that point i covers. The covered fraction is at least max v_i.
// It is at most 1 - prod(1 - v_i) by Harris's inequality (1960), since the points' boxes share one
// corner. They are much closer when applied to each child of a split around the largest point.
#include "estimate/node_bounds.hpp"

#include <algorithm>
#include <limits>

#include "support/reproducible_simd.hpp"
#include "support/sort.hpp"

namespace evogauge::estimate {
namespace {

using namespace hypervolume;

// The lane count of the widest SIMD level.
constexpr std::size_t column_alignment = 8;

// An overflowed `box_volume` gives 0, which reduces the upper bound to the sum of the volumes.
double invert_box_volume(double box_volume) {
    return 1 / std::max(box_volume, std::numeric_limits<double>::min());
}

// Harris's bound on the union of two regions, as a sum of positive terms.
template <class Real>
Real bound_union(Real first, Real second, double inverse_box_volume) {
    return first * (1 - second * inverse_box_volume) + second;
}

}  // namespace

LengthColumns::LengthColumns(std::size_t capacity, std::size_t dim)
    // An odd number of cache lines spreads the columns over the sets of the cache.
    : dim_(dim),
      stride_(round_up(capacity + simd::width, column_alignment) | column_alignment),
      values_((dim + 1) * stride_) {}

std::size_t LengthColumns::compute_volumes(std::size_t size) {
    padded_size_ = round_up(size, simd::width);
    for (std::size_t j = 0; j < dim_; ++j) simd::store(get_column(j) + size, simd::Doubles{});
    double* volumes = get_volumes();
    simd::Doubles maxima{};
    for (std::size_t i = 0; i < padded_size_; i += simd::width) {
        simd::Doubles products = simd::load(get_column(0) + i);
        for (std::size_t j = 1; j < dim_; ++j) products *= simd::load(get_column(j) + i);
        simd::store(volumes + i, products);
        maxima = simd::max(maxima, products);
    }
    return std::find(volumes, volumes + size, simd::reduce_max(maxima)) - volumes;
}

SplitBounds::SplitBounds(std::span<const Side> sides) {
    children_.reserve(sides.size());
    for (std::size_t j = 0; j < sides.size(); ++j) {
        const auto [box_length, pivot_length] = sides[j];
        pivot_volume_ *= pivot_length;
        if (pivot_length == box_length) continue;
        children_.push_back({pivot_length / box_length, j, pivot_length, 0, {}});
    }
    // With the pivot's shortest axis first, a search needs a fifth of the nodes for equal bounds.
    sort_by_key(children_.data(), children_.size());
    // Backwards from the pivot, since an overflow then affects only boxes that do overflow.
    double inner_volume = pivot_volume_;
    for (auto child = children_.rbegin(); child != children_.rend(); ++child) {
        const double box_volume = inner_volume / child->pivot_length *
                                  (sides[child->axis].box_length - child->pivot_length);
        child->inverse_box_volume = invert_box_volume(box_volume);
        inner_volume += box_volume;
    }
}

void SplitBounds::add_points(LengthColumns& columns) {
    double* volumes = columns.get_volumes();
    for (Child& child : children_) {
        const double* lengths = columns.get_column(child.axis);
        const simd::Doubles pivot_length = simd::broadcast(child.pivot_length);
        simd::Doubles maxima{};
        const auto split_volumes = [&](std::size_t vector) {
            const std::size_t i = vector * simd::width;
            const simd::Doubles length = simd::max(simd::load(lengths + i), pivot_length);
            const simd::Doubles cross_section = simd::load(volumes + i) / length;
            simd::store(volumes + i, cross_section * pivot_length);
            const simd::Doubles child_volumes = cross_section * (length - pivot_length);
            maxima = simd::max(maxima, child_volumes);
            return child_volumes;
        };
        const auto combine = [inverse = child.inverse_box_volume](auto first, auto second) {
            return bound_union(first, second, inverse);
        };
        const double upper =
            simd::fold_in_order(columns.get_padded_size() / simd::width, split_volumes, combine);
        child.bounds = {std::max(child.bounds.lower, simd::reduce_max(maxima)),
                        combine(child.bounds.upper, upper)};
    }
}

NodeBounds compute_node_bounds(const RankedFront& front) {
    if (front.size == 0) return {};
    if (front.dim == 0) return {1, 1};
    LengthColumns columns(front.size, front.dim);
    Buffer<SplitBounds::Side> sides(front.dim);
    for (std::size_t j = 0; j < front.dim; ++j) {
        const Axis axis = front.axes[j];
        const double origin = axis.values[axis.low];
        const Rank* ranks = front.get_column(j);
        double* lengths = columns.get_column(j);
        for (std::size_t i = 0; i < front.size; ++i) lengths[i] = axis.values[ranks[i]] - origin;
        sides[j].box_length = axis.get_length(axis.high);
    }
    const std::size_t pivot = columns.compute_volumes(front.size);
    for (std::size_t j = 0; j < front.dim; ++j)
        sides[j].pivot_length = columns.get_column(j)[pivot];
    SplitBounds split(sides);
    split.add_points(columns);
    NodeBounds bounds{split.get_pivot_volume(), split.get_pivot_volume()};
    for (const SplitBounds::Child& child : split.get_children()) bounds = bounds + child.bounds;
    return bounds;
}

}  // namespace evogauge::estimate
