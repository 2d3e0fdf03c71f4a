#include "hypervolume/unscalable_front.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "hypervolume/inside.hpp"
#include "hypervolume/scaled_front.hpp"

namespace evogauge::hypervolume {

UnscalableFront::UnscalableFront(Points points, const double* ref, Worker& worker)
    : dim_(points.dim) {
    offsets_.reserve(points.size * dim_);
    box_volumes_.reserve(points.size);
    int max_exponent = INT_MIN;
    for (std::size_t i = 0; i < points.size; ++i) {
        worker.poll_cancellation(10 * dim_);
        if (!is_inside(points[i], ref, dim_)) continue;
        ExtendedFloat volume{1, 0};
        for (std::size_t j = 0; j < dim_; ++j) {
            offsets_.push_back(compute_offset(ref[j], points[i][j]));
            volume.fraction *= offsets_.back().fraction;
            volume.exponent += offsets_.back().exponent;
        }
        box_volumes_.push_back(volume);
        max_exponent = std::max(max_exponent, volume.exponent + std::ilogb(volume.fraction));
    }
    exponent_ = max_exponent - fixed_point_bits;
}

UnscalableFront::ExtendedFloat UnscalableFront::compute_offset(double ref, double value) {
    const bool overflows = std::isinf(ref - value);
    ExtendedFloat offset{};
    offset.fraction = std::frexp(overflows ? ref / 2 - value / 2 : ref - value, &offset.exponent);
    offset.exponent += overflows;
    return offset;
}

double UnscalableFront::get_box_volume(std::size_t point) const {
    return std::ldexp(box_volumes_[point].fraction, box_volumes_[point].exponent - exponent_);
}

ReferenceOffsets UnscalableFront::clip_preceding_rows(std::size_t point, Worker& worker) const {
    ReferenceOffsets clipped(point, dim_);
    clipped.size = 0;
    for (std::size_t i = 0; i < point; ++i) {
        worker.poll_cancellation(10 * dim_);
        double* row = clipped[clipped.size];
        for (std::size_t j = 0; j < dim_; ++j) {
            const ExtendedFloat offset = offsets_[i * dim_ + j];
            const ExtendedFloat unit = offsets_[point * dim_ + j];
            row[j] = std::min(
                1.0, std::ldexp(offset.fraction / unit.fraction, offset.exponent - unit.exponent));
        }
        clipped.size += *std::min_element(row, row + dim_) > 0;
    }
    return clipped;
}

}  // namespace evogauge::hypervolume
