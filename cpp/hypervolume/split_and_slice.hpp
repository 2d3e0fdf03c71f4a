// The two ways to divide a ranked front of any size: the split of Jaszkiewicz's QHV-II (2018), and
// the slices of While, Bradstreet and Barone's WFG (2012).
#pragma once

#include <cstddef>
#include <cstdint>

#include "hypervolume/clip.hpp"
#include "hypervolume/ranked.hpp"
#include "support/sort.hpp"

namespace evogauge::hypervolume {

// The size of a child is given as a fraction of the point count of its parent.
struct FrontAnalysis {
    std::size_t pivot;       // the point with the minimum `split_cost`
    double split_cost;       // the sum of the sixth powers of the sizes of the pivot's children
    double split_growth;     // the sum of those sizes
    std::size_t slice_axis;  // the axis with the most short coordinates
    double tied_fraction;    // of the pairs of short coordinates on the same axis
};

FrontAnalysis analyze_front(const RankedFront& front);

// The disjoint boxes outside the box of a pivot: one child for each axis on which it is short.
// Each child lowers the upper bound of its axis for the later ones, so they are ordered by Smith's
// rule: ascending squared point count per short coordinate that this removes.
class Split {
public:
    Split(const RankedFront& front, std::size_t pivot);

    std::size_t get_child_count() const { return children_.size(); }
    // The point count of `child` before dominated points are removed.
    std::size_t get_point_count(std::size_t child) const { return children_[child].point_count; }
    ClippedFront clip_child(std::size_t child, Worker& worker) const;

private:
    struct Child {
        double key;
        std::uint32_t axis;
        std::uint32_t point_count;
    };

    const RankedFront& front_;
    std::size_t pivot_;
    Buffer<Child> children_;
};

// Child i is the box of the i-th lowest point on `axis`, with the points that follow it there.
class Slices {
public:
    Slices(const RankedFront& front, std::size_t axis);

    // The points in the order of the children.
    const RankedFront& get_front() const { return front_; }
    ClippedFront clip_child(std::size_t point, Worker& worker) const;

private:
    RankedFront front_;
};

}  // namespace evogauge::hypervolume
