// Guaranteed bounds on the volume that a node of the recursion covers, in O(n d) time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hypervolume/ranked.hpp"
#include "support/buffer.hpp"

namespace evogauge::estimate {

// An upper bound on the relative rounding error of a sum of the bounds of many nodes.
inline constexpr double bound_rounding_error = 0x1p-28;

struct NodeBounds {
    double lower = 0;
    double upper = 0;

    double get_width() const { return upper - lower; }
    NodeBounds operator+(NodeBounds other) const {
        return {lower + other.lower, upper + other.upper};
    }
    NodeBounds add_rounding_error() const {
        return {lower * (1 - bound_rounding_error), upper * (1 + bound_rounding_error)};
    }
    NodeBounds intersect(NodeBounds other) const {
        return {std::max(lower, other.lower), std::min(upper, other.upper)};
    }
};

// The side lengths and the volumes of the boxes of some points, in padded columns.
class LengthColumns {
public:
    LengthColumns(std::size_t capacity, std::size_t dim);

    double* get_column(std::size_t axis) { return values_.data() + axis * stride_; }
    double* get_volumes() { return get_column(dim_); }
    std::size_t get_padded_size() const { return padded_size_; }

    // Call it after writing `size` lengths to each column. Returns the index of the largest volume.
    std::size_t compute_volumes(std::size_t size);

private:
    std::size_t dim_;
    std::size_t stride_;
    std::size_t padded_size_ = 0;
    Buffer<double> values_;
};

// Bounds on each child of a split, which follow from the parent's points without building it.
class SplitBounds {
public:
    struct Side {
        double box_length;
        double pivot_length;
    };
    // It lies beyond the pivot on `axis`, and within the pivot on the axes of all earlier children.
    struct Child {
        double key;  // the sort key
        std::size_t axis;
        double pivot_length;
        double inverse_box_volume;
        NodeBounds bounds;
    };

    explicit SplitBounds(std::span<const Side> sides);

    // Overwrites the volumes of `columns`.
    void add_points(LengthColumns& columns);

    double get_pivot_volume() const { return pivot_volume_; }
    std::span<const Child> get_children() const { return children_; }

private:
    double pivot_volume_ = 1;
    Buffer<Child> children_;
};

// They have the same bits on every SIMD level.
NodeBounds compute_node_bounds(const hypervolume::RankedFront& front);

}  // namespace evogauge::estimate
