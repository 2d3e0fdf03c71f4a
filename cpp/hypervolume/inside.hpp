#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::hypervolume {

inline bool is_inside(const double* point, const double* ref, std::size_t dim) {
    bool inside = true;
    for (std::size_t j = 0; j < dim; ++j) inside &= point[j] < ref[j];
    return inside;
}

// The binary exponent of `high` - `low`, which is positive but may overflow.
inline int get_length_exponent(double low, double high) {
    return std::isinf(high - low) ? 1024 : std::ilogb(high - low);
}

// Whether a product of up to `dim` factors of the magnitude of `length` is in [2^-300, 2^300].
inline bool is_moderate(double length, std::size_t dim) {
    return std::isnormal(length) && std::abs(std::ilogb(length)) * dim <= 300;
}

// A copy of the points that are strictly better than the reference point. All are finite.
class InsidePoints {
public:
    InsidePoints(Points points, const double* ref, Worker& worker);

    Points get_points() const { return {values_.data(), rows_.size(), ref_.size()}; }
    const double* get_ref() const { return ref_.data(); }
    // The minimum on each axis.
    const double* get_ideal() const { return ideal_.data(); }
    // The index of `point` in the input.
    std::size_t get_row(std::size_t point) const { return rows_[point]; }

    // Keeps the first of equal points.
    void remove_dominated(Worker& worker);

    // Scales the axes by powers of two where volumes could overflow or underflow. Returns the
    // binary exponent by which volumes must then be scaled back. A scaled axis has a length in
    // [1, 2); `include_moderate` scales every axis.
    int rescale_axes(Worker& worker, bool include_moderate = false);

private:
    Buffer<double> values_;
    Buffer<std::size_t> rows_;
    Buffer<double> ref_;
    Buffer<double> ideal_;
};

}  // namespace evogauge::hypervolume
