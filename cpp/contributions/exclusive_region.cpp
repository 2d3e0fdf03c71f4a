// The volume that one point adds to others: the primitive of every selection by hypervolume.
//
// A point that is worse in one objective alone covers a whole slab of the box, so a first tree
// query shrinks the box to the nearest such point on each axis (Bringmann and Friedrich, 2009). A
// second query collects the points that overlap the remaining box, and only they are passed to the
// exact methods. Every length is a difference of two input values.
#include "contributions/exclusive_region.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "contributions/uncovered.hpp"
#include "dominance/dominance.hpp"
#include "hypervolume/dispatch.hpp"
#include "hypervolume/inside.hpp"
#include "hypervolume/ranked.hpp"

namespace evogauge::contributions {

using hypervolume::max_objectives;

ExclusiveRegion::ExclusiveRegion(const DynamicTree& others, const double* point, const double* ref,
                                 Worker& worker, PointId excluded_id)
    : worker_(worker), other_points_(0, others.dim()) {
    find_overlapping_points(others, point, ref, excluded_id);
}

void ExclusiveRegion::find_overlapping_points(const DynamicTree& others, const double* point,
                                              const double* ref, PointId excluded_id) {
    const std::size_t dim = others.dim();
    double upper[max_objectives];
    std::copy_n(ref, dim, upper);
    other_points_.size = 0;
    is_empty_ = !hypervolume::is_inside(point, ref, dim) ||
                !others.shrink_box(point, upper, excluded_id, worker_);
    if (is_empty_) return;
    for (std::size_t j = 0; j < dim; ++j) {
        low_[j] = -upper[j];
        high_[j] = -point[j];
    }
    other_points_.values = others.find_overlapping_points(point, upper, excluded_id, worker_);
    other_points_.size = other_points_.values.size() / dim;
    other_points_.values.resize(other_points_.values.size() +
                                hypervolume::ReferenceOffsets::padding);
    for (std::size_t i = 0; i < other_points_.size; ++i) {
        for (std::size_t j = 0; j < dim; ++j)
            other_points_[i][j] = std::min(-other_points_[i][j], high_[j]);
    }
}

double ExclusiveRegion::compute_upper_bound() const {
    double volume = is_empty_ ? 0 : 1;
    for (std::size_t j = 0; j < other_points_.dim && !is_empty_; ++j) volume *= high_[j] - low_[j];
    return volume;
}

// The volume of a sub-box that no other point overlaps. Each overlapping point is excluded on the
// axis that keeps the largest fraction.
double ExclusiveRegion::compute_lower_bound() const {
    if (is_empty_) return 0;
    const std::size_t dim = other_points_.dim;
    double sides[max_objectives];
    for (std::size_t j = 0; j < dim; ++j) sides[j] = high_[j] - low_[j];
    // The rows are in spatial order, which would shrink the box in many small, poor steps.
    constexpr std::size_t stride = 8;
    for (std::size_t step = 0, i = 0; step < other_points_.size; ++step, i += stride) {
        if (i >= other_points_.size) i = i % stride + 1;
        bool is_excluded = false;
        for (std::size_t j = 0; j < dim; ++j)
            is_excluded |= high_[j] - other_points_[i][j] >= sides[j];
        if (is_excluded) continue;
        std::size_t axis = 0;
        double max_fraction = 0;
        for (std::size_t j = 0; j < dim; ++j) {
            const double fraction = (high_[j] - other_points_[i][j]) / sides[j];
            axis = fraction > max_fraction ? j : axis;
            max_fraction = std::max(max_fraction, fraction);
        }
        sides[axis] = std::min(sides[axis], high_[axis] - other_points_[i][axis]);
    }
    double volume = 1;
    for (std::size_t j = 0; j < dim; ++j) volume *= sides[j];
    return volume;
}

double ExclusiveRegion::estimate_volume_cost() const {
    const std::size_t size = other_points_.size, dim = other_points_.dim;
    const double row_cost = dim <= 3 ? 60 : 30 * static_cast<double>(dim);
    if (size == 0) return 0;
    return 200 + row_cost * static_cast<double>(size) + hypervolume::estimate_cost(size, dim) / 8;
}

double ExclusiveRegion::compute_volume(double cutoff) && {
    // Filtering ranked points compares all pairs, without polling for cancellation.
    constexpr std::size_t max_comparisons = 2'000'000'000;
    double total = 0;
    while (total <= cutoff && other_points_.dim != 3 &&
           (other_points_.size >= hypervolume::max_ranked_points ||
            other_points_.size * other_points_.size * other_points_.dim > max_comparisons)) {
        total += split_off_half();
    }
    return is_empty_ || total > cutoff ? total : total + compute_scaled_volume(cutoff - total);
}

double ExclusiveRegion::compute_scaled_volume(double cutoff) {
    const std::size_t dim = other_points_.dim;
    double largest_product = 1;
    for (std::size_t j = 0; j < dim; ++j) largest_product *= std::max(1.0, high_[j] - low_[j]);
    if (largest_product < 0x1p300 && compute_upper_bound() > 0x1p-100) {
        return compute_uncovered_volume(other_points_, low_, high_, cutoff, worker_);
    }
    int total = 0;
    for (std::size_t j = 0; j < dim; ++j) {
        const int exponent = hypervolume::get_length_exponent(low_[j], high_[j]);
        const auto scale_value = [&](double& value) { value = std::ldexp(value, -exponent); };
        scale_value(low_[j]);
        scale_value(high_[j]);
        for (std::size_t i = 0; i < other_points_.size; ++i) {
            scale_value(other_points_[i][j]);
            // A value that has underflowed must still lie above the low corner.
            other_points_[i][j] = std::max(other_points_[i][j], std::nextafter(low_[j], high_[j]));
        }
        total += exponent;
    }
    const double scaled =
        compute_uncovered_volume(other_points_, low_, high_, std::ldexp(cutoff, -total), worker_);
    return std::ldexp(scaled, total);
}

// Drops the dominated points and splits the box at a median of the axis with the most values
// inside it. Returns the volume of the half next to the point, and keeps the other half.
double ExclusiveRegion::split_off_half() {
    const std::size_t dim = other_points_.dim;
    for (double* value = other_points_[0]; value != other_points_[other_points_.size]; ++value)
        *value = -*value;
    const RowMask mask = find_nondominated({other_points_[0], other_points_.size, dim},
                                           Duplicates::keep_first, worker_);
    std::size_t size = 0;
    for (std::size_t i = 0; i < other_points_.size; ++i) {
        if (mask[i] && size++ < i) std::copy_n(other_points_[i], dim, other_points_[size - 1]);
    }
    other_points_.size = size;
    const DynamicTree others({other_points_[0], size, dim}, {}, 2, worker_);
    Buffer<double> lower(dim);
    Buffer<double> upper(dim);
    Buffer<double> split_values;
    std::size_t axis = 0;
    for (std::size_t j = 0; j < dim; ++j) {
        lower[j] = -high_[j];
        upper[j] = -low_[j];
        Buffer<double> values;
        for (std::size_t i = 0; i < other_points_.size; ++i) {
            if (other_points_[i][j] > lower[j]) values.push_back(other_points_[i][j]);
        }
        if (values.size() <= split_values.size()) continue;
        split_values = std::move(values);
        axis = j;
    }
    const auto middle = split_values.begin() + static_cast<std::ptrdiff_t>(split_values.size() / 2);
    std::nth_element(split_values.begin(), middle, split_values.end());
    const double original_lower = std::exchange(lower[axis], *middle);
    find_overlapping_points(others, lower.data(), upper.data(), no_id);
    upper[axis] = std::exchange(lower[axis], original_lower);
    return ExclusiveRegion(others, lower.data(), upper.data(), worker_).compute_volume();
}

double estimate_region_cost(std::size_t size, std::size_t dim) {
    // The slabs leave few overlapping points unless there are many objectives.
    const std::size_t overlap_count =
        std::min(size, std::size_t{1} << std::min<std::size_t>(dim, 20) >> 1);
    return static_cast<double>(std::min(size, 64 * overlap_count) * dim) / 4 + 100 +
           hypervolume::estimate_cost(overlap_count, dim) / 2;
}

}  // namespace evogauge::contributions
