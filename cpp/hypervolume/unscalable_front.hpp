// A front that no one scaling of the axes suits. Each point adds its box, minus the part that the
// preceding points cover, and every such term has its own scaling.
#pragma once

#include <cstddef>

#include "hypervolume/reference_offsets.hpp"
#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::hypervolume {

class UnscalableFront {
public:
    // It keeps the points that are strictly better than `ref`. There is one, and all are finite.
    UnscalableFront(Points points, const double* ref, Worker& worker);

    std::size_t get_size() const { return box_volumes_.size(); }
    int get_exponent() const { return exponent_; }
    // In units of 2^exponent, which are those of FixedPointVolume.
    double get_box_volume(std::size_t point) const;

    // The rows before `point`, clipped to its box and scaled so that this box is the unit cube.
    ReferenceOffsets clip_preceding_rows(std::size_t point, Worker& worker) const;

private:
    // A positive number of any magnitude.
    struct ExtendedFloat {
        double fraction;
        int exponent;
    };

    static ExtendedFloat compute_offset(double ref, double value);

    std::size_t dim_;
    int exponent_;
    Buffer<ExtendedFloat> offsets_;
    Buffer<ExtendedFloat> box_volumes_;
};

}  // namespace evogauge::hypervolume
