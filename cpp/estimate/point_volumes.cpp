#include "estimate/point_volumes.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

namespace evogauge::estimate {
namespace {

constexpr double rounding_error = 0x1p-40;

// Returns the fraction and sets the binary exponent, so that no product underflows.
double compute_box_volume(const double* point, const double* ref, std::size_t dim, int& exponent) {
    double volume = 1;
    int exponent_sum = 0;
    for (std::size_t j = 0; j < dim; ++j) {
        volume *= ref[j] - point[j];
        if (volume > 0x1p-100 && j + 1 < dim) continue;
        volume = std::frexp(volume, &exponent);
        exponent_sum += exponent;
    }
    exponent = volume > 0 ? exponent_sum : INT_MIN / 2;
    return volume;
}

}  // namespace

PointVolumes::PointVolumes(const hypervolume::InsidePoints& inside, Worker& worker)
    : values(inside.get_points().size) {
    const Points points = inside.get_points();
    Buffer<int> exponents(points.size);
    for (std::size_t i = 0; i < points.size; ++i) {
        worker.poll_cancellation(10 + 2 * points.dim);
        values[i] = compute_box_volume(points[i], inside.get_ref(), points.dim, exponents[i]);
    }
    exponent = *std::max_element(exponents.begin(), exponents.end());
    for (std::size_t i = 0; i < points.size; ++i) {
        worker.poll_cancellation(10);
        values[i] = std::ldexp(values[i], exponents[i] - exponent);
        max_value = std::max(max_value, values[i]);
        sum += values[i];
    }
    int box_exponent = 0;
    bounding_box =
        compute_box_volume(inside.get_ideal(), inside.get_ref(), points.dim, box_exponent);
    bounding_box = std::ldexp(bounding_box, box_exponent - exponent);
}

double PointVolumes::get_lower_bound() const { return max_value * (1 - rounding_error); }

double PointVolumes::get_upper_bound() const {
    return std::min(sum, bounding_box) * (1 + rounding_error);
}

}  // namespace evogauge::estimate
