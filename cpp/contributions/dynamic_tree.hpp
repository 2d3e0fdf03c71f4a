// A k-d tree of minimized points with insertion and erasure. An internal node stores the bounding
// boxes of 16 children by column, and a leaf its points, so that one SIMD pass compares them all.
// A subtree is rebuilt when it has received as many insertions as it had points (Overmars, 1983),
// so the height is O(log n) for any insertion order, and an insertion takes amortized O(log^2 n).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "distance/partition.hpp"
#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::contributions {

using PointId = std::int64_t;
inline constexpr PointId no_id = -1;

// Points as rows, with one ID each.
struct PointList {
    Points get_points() const { return {values.data(), ids.size(), dim}; }

    std::size_t dim;
    Buffer<double> values{};
    Buffer<PointId> ids{};
};

class DynamicTree {
public:
    explicit DynamicTree(std::size_t dim) : dim_(dim) {}

    // Row i gets ids[i], or i if `ids` is empty. If `query_count` is too low to amortize the
    // partition, the points stay in row order until `prepare_insertion` is called.
    DynamicTree(Points points, std::span<const PointId> ids, std::size_t query_count,
                Worker& worker);

    std::size_t dim() const { return dim_; }

    // Returns the points in leaf order, in which neighbors in space are mostly adjacent.
    PointList collect_points(Worker& worker) const { return collect_points(root_, worker); }

    // Rebuilds what an insertion of `point` requires. If `worker` throws, the points are unchanged.
    void prepare_insertion(const double* point, Worker& worker);
    // `prepare_insertion(point)` must have been called since the last insertion.
    void insert_point(const double* point, PointId id);

    // Erases the points that `point` weakly dominates, and appends their IDs to `erased_ids`.
    void erase_covered(const double* point, Buffer<PointId>& erased_ids);

    // Whether a point weakly dominates `point`.
    bool covers_point(const double* point, Worker& worker) const;

    // Decreases upper[j] to the value of each point that is worse than `point` in objective j
    // alone. Returns false, with `upper` unspecified, if a point weakly dominates `point`.
    bool shrink_box(const double* point, double* upper, PointId excluded_id, Worker& worker) const;

    // Returns as rows the points that dominate part of the box from `point` to `upper`. It may omit
    // one whose part another of them dominates too.
    Buffer<double> find_overlapping_points(const double* point, const double* upper,
                                           PointId excluded_id, Worker& worker) const;

private:
    static constexpr std::size_t group_size = 16, leaf_capacity = 2 * group_size;

    struct Node {
        bool is_leaf() const { return children.empty(); }

        // Groups of `dim` columns of `group_size` values, padded with NaN. An internal node has the
        // children's minima and then their maxima. A leaf has up to two groups of points.
        Buffer<double> groups;
        std::size_t entry_count = 0;
        std::vector<Node> children;
        std::size_t insertions_until_rebuild = 0;
        // Element i is the plane that separates child i from those before it.
        std::array<double, group_size> split_thresholds{};
        std::array<std::uint8_t, group_size> split_objectives{};
        std::array<PointId, leaf_capacity> ids{};
    };
    struct Builder;
    class BoxQuery;

    std::size_t get_offset(std::size_t entry) const {
        return entry / group_size * group_size * dim_ + entry % group_size;
    }
    static std::size_t choose_child(const Node& node, const double* point);
    void append_entry(Node& leaf, const double* point, PointId id) const;
    void update_child_box(Node& node, std::size_t child) const;
    PointList collect_points(const Node& subtree, Worker& worker) const;
    template <class Visit>
    static void for_each_leaf(const Node& node, const Visit& visit);
    bool erase_covered(Node& node, const double* point, Buffer<PointId>& erased_ids);
    bool covers_point(const Node& node, const double* point, Worker& worker) const;

    std::size_t dim_;
    Node root_;
};

}  // namespace evogauge::contributions
