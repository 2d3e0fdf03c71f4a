#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "contributions/dynamic_tree.hpp"
#include "contributions/upper_bounds.hpp"
#include "dominance/staircase.hpp"
#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::contributions {

// The non-dominated points so far, each with an ID, and optionally their hypervolume. Points are
// minimized, and no value is NaN. If a worker throws, the points and the volume stay consistent.
class Archive {
public:
    // `ref` is empty for no hypervolume. Otherwise it is finite, and no value may be -infinity.
    Archive(std::size_t dim, std::span<const double> ref);

    // Replaces the state. `list` is non-dominated and has no duplicates, and `volume` is its
    // volume.
    void assign_points(const PointList& list, double volume, Worker& worker);

    std::size_t dim() const { return tree_.dim(); }
    std::size_t size() const { return size_; }
    bool has_ref() const { return !ref_.empty(); }
    double get_volume() const { return volume_; }

    // Returns the points by ascending ID.
    PointList collect_points(Worker& worker) const;

    // Row i gets the ID first_id + i, which must exceed all earlier IDs. Returns how many of the
    // rows the archive holds afterwards.
    std::size_t add_points(Points points, PointId first_id, Worker& worker);

    // The IDs that the last completed `add_points` rejected or evicted.
    const Buffer<PointId>& get_discarded_ids() const { return discarded_ids_; }

    // Adds the points one by one, with their rows as IDs, and writes the hypervolume after each.
    // The archive must have a reference point.
    void record_history(Points points, double* volumes, Worker& worker);

private:
    bool add_point(const double* point, PointId id, Worker& worker);
    double compute_improvement(const double* point, Worker& worker);
    void prepare_bounds(const double* point, Worker& worker);
    void merge_points(Points points, PointId first_id, Worker& worker);

    Buffer<double> ref_;
    Staircase staircase_;  // holds the points in two objectives
    DynamicTree tree_;     // holds them otherwise
    std::size_t size_ = 0;
    double volume_ = 0;
    Buffer<PointId> discarded_ids_;
    std::optional<UpperBounds> bounds_;
    bool can_use_bounds_;
    std::size_t insertions_without_bounds_ = 0;
};

}  // namespace evogauge::contributions
