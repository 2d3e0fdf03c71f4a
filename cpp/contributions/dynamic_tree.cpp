#include "contributions/dynamic_tree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "contributions/entry_masks.hpp"

namespace evogauge::contributions {

struct DynamicTree::Builder {
    static_assert(group_size == column_size);

    void build_node(Node& node, Partition::Range range) {
        const std::size_t size = range.end - range.begin;
        if (partition.is_leaf(range)) {
            for (std::size_t slot = range.begin; slot < range.end; ++slot) {
                const std::size_t row = partition.get_row(slot);
                tree.append_entry(node, points[row], ids.empty() ? PointId(row) : ids[row]);
            }
            return worker.poll_cancellation(100 + size * points.dim);
        }
        std::size_t child_size = group_size;
        while (child_size * group_size < size) child_size *= group_size;
        node.entry_count = (size + child_size - 1) / child_size;
        node.children.resize(node.entry_count);
        node.groups.assign(2 * group_size * points.dim, NAN);
        node.insertions_until_rebuild = is_partitioned ? size : 0;
        build_children(node, range, 0, child_size);
    }

    void build_children(Node& node, Partition::Range range, std::size_t child,
                        std::size_t child_size) {
        if (range.end - range.begin <= child_size) {
            build_node(node.children[child], range);
            return tree.update_child_box(node, child);
        }
        const std::size_t middle = partition.get_middle(range);
        const auto [left, right, threshold] =
            is_partitioned ? partition.split_range(range, worker)
                           : Partition::Split{{range.begin, middle, 0}, {middle, range.end, 0}, 0};
        const std::size_t right_child = child + (middle - range.begin) / child_size;
        node.split_thresholds[right_child] = threshold;
        node.split_objectives[right_child] = right.objective;
        build_children(node, left, child, child_size);
        build_children(node, right, right_child, child_size);
    }

    // `last_objective` is that of the split above the new subtree.
    Node build_subtree(std::size_t last_objective) {
        Node root;
        build_node(root, {0, points.size, last_objective});
        return root;
    }

    const DynamicTree& tree;
    Points points;
    std::span<const PointId> ids;
    bool is_partitioned;
    Worker& worker;
    Partition partition{points, group_size, SplitRule::cyclic};
};

DynamicTree::DynamicTree(Points points, std::span<const PointId> ids, std::size_t query_count,
                         Worker& worker)
    : dim_(points.dim) {
    constexpr std::size_t min_partitioned_queries = 32;
    root_ =
        Builder{*this, points, ids, query_count >= min_partitioned_queries, worker}.build_subtree(
            dim_ - 1);
}

void DynamicTree::append_entry(Node& leaf, const double* point, PointId id) const {
    const std::size_t offset = get_offset(leaf.entry_count);
    if (offset == leaf.groups.size()) leaf.groups.resize(offset + group_size * dim_, NAN);
    for (std::size_t j = 0; j < dim_; ++j) leaf.groups[offset + j * group_size] = point[j];
    leaf.ids[leaf.entry_count++] = id;
}

// A child without points gets minima of infinity and maxima of -infinity.
void DynamicTree::update_child_box(Node& node, std::size_t child) const {
    const Buffer<double>& groups = node.children[child].groups;
    const std::size_t group_stride = group_size * dim_;
    // The two groups of a leaf are both points, and those of an internal node differ in role.
    const std::size_t maxima_offset = node.children[child].is_leaf() ? 0 : group_stride;
    for (std::size_t column = 0; column < group_stride; column += group_size) {
        Doubles low = simd::broadcast(HUGE_VAL), high = -low;
        for (std::size_t first = column; first + maxima_offset < groups.size();
             first += group_stride) {
            for (std::size_t i = first; i < first + group_size; i += lanes) {
                // NaN is the first argument, so min and max ignore it.
                low = simd::min(simd::load(&groups[i]), low);
                high = simd::max(simd::load(&groups[i + maxima_offset]), high);
            }
        }
        node.groups[column + child] = simd::reduce_min(low);
        node.groups[group_stride + column + child] = simd::reduce_max(high);
    }
}

template <class Visit>
void DynamicTree::for_each_leaf(const Node& node, const Visit& visit) {
    if (node.is_leaf()) return visit(node);
    for (const Node& child : node.children) for_each_leaf(child, visit);
}

PointList DynamicTree::collect_points(const Node& subtree, Worker& worker) const {
    std::size_t size = 0;
    for_each_leaf(subtree, [&](const Node& leaf) { size += leaf.entry_count; });
    PointList list{dim_, Buffer<double>(size * dim_), Buffer<PointId>(size)};
    double* next_value = list.values.data();
    PointId* next_id = list.ids.data();
    for_each_leaf(subtree, [&](const Node& leaf) {
        worker.poll_cancellation(50 + 2 * leaf.entry_count * dim_);
        next_id = std::copy_n(leaf.ids.data(), leaf.entry_count, next_id);
        for (std::size_t entry = 0; entry < leaf.entry_count; ++entry) {
            for (std::size_t j = 0; j < dim_; ++j)
                *next_value++ = leaf.groups[get_offset(entry) + j * group_size];
        }
    });
    return list;
}

std::size_t DynamicTree::choose_child(const Node& node, const double* point) {
    std::size_t child = 0;
    for (std::size_t step = group_size / 2; step > 0; step /= 2) {
        const std::size_t right = child + step;
        child += step * ((right < node.entry_count) &
                         (point[node.split_objectives[right]] >= node.split_thresholds[right]));
    }
    return child;
}

void DynamicTree::prepare_insertion(const double* point, Worker& worker) {
    std::size_t last_objective = dim_ - 1;
    for (Node* node = &root_;;) {
        if (node->is_leaf() ? node->entry_count == leaf_capacity
                            : node->insertions_until_rebuild == 0) {
            const PointList list = collect_points(*node, worker);
            *node = Builder{*this, list.get_points(), list.ids, true, worker}.build_subtree(
                last_objective);
        }
        if (node->is_leaf()) return;
        const std::size_t child = choose_child(*node, point);
        last_objective = node->split_objectives[std::min(child | 1, node->entry_count - 1)];
        node = &node->children[child];
    }
}

void DynamicTree::insert_point(const double* point, PointId id) {
    Node* node = &root_;
    while (!node->is_leaf()) {
        --node->insertions_until_rebuild;
        const std::size_t child = choose_child(*node, point);
        double *minima = &node->groups[child], *maxima = minima + group_size * dim_;
        for (std::size_t j = 0; j < dim_; ++j) {
            minima[j * group_size] = std::min(minima[j * group_size], point[j]);
            maxima[j * group_size] = std::max(maxima[j * group_size], point[j]);
        }
        node = &node->children[child];
    }
    append_entry(*node, point, id);
}

void DynamicTree::erase_covered(const double* point, Buffer<PointId>& erased_ids) {
    erase_covered(root_, point, erased_ids);
}

// Returns whether it erased a point.
bool DynamicTree::erase_covered(Node& node, const double* point, Buffer<PointId>& erased_ids) {
    const std::size_t initial_count = erased_ids.size();
    const double* groups = node.groups.data() + (node.is_leaf() ? 0 : group_size * dim_);
    // Entries are visited in descending order, since erasing one moves the last entry.
    for (EntryMask mask = match_entries(groups, node.entry_count, point, dim_, is_at_least);
         mask != 0;) {
        const std::size_t entry = std::bit_width(mask) - 1;
        mask ^= EntryMask{1} << entry;
        if (!node.is_leaf()) {
            if (erase_covered(node.children[entry], point, erased_ids))
                update_child_box(node, entry);
            continue;
        }
        erased_ids.push_back(node.ids[entry]);
        const std::size_t last = --node.entry_count;
        node.ids[entry] = node.ids[last];
        for (std::size_t column = 0; column < group_size * dim_; column += group_size) {
            node.groups[get_offset(entry) + column] = node.groups[get_offset(last) + column];
            node.groups[get_offset(last) + column] = NAN;
        }
    }
    return erased_ids.size() > initial_count;
}

bool DynamicTree::covers_point(const double* point, Worker& worker) const {
    return covers_point(root_, point, worker);
}

bool DynamicTree::covers_point(const Node& node, const double* point, Worker& worker) const {
    worker.poll_cancellation(estimate_visit_cost(dim_));
    EntryMask mask = match_entries(node.groups.data(), node.entry_count, point, dim_, is_at_most);
    if (node.is_leaf()) return mask != 0;
    for (; mask != 0; mask &= mask - 1) {
        if (covers_point(node.children[std::countr_zero(mask)], point, worker)) return true;
    }
    return false;
}

}  // namespace evogauge::contributions
