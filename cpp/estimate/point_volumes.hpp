#pragma once

#include "hypervolume/inside.hpp"
#include "support/buffer.hpp"

namespace evogauge::estimate {

// The volumes of the points' boxes and of their bounding box, in units of 2^`exponent`.
struct PointVolumes {
    // `inside` is not empty, and its axes have been rescaled.
    PointVolumes(const hypervolume::InsidePoints& inside, Worker& worker);

    // Guaranteed bounds on the hypervolume.
    double get_lower_bound() const;
    double get_upper_bound() const;

    Buffer<double> values;
    double max_value = 0;
    double sum = 0;
    double bounding_box;
    int exponent;
};

}  // namespace evogauge::estimate
