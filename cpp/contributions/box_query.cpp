// The two queries of DynamicTree that bound the exclusive region of a point.
#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <utility>

#include "contributions/dynamic_tree.hpp"
#include "contributions/entry_masks.hpp"

namespace evogauge::contributions {

class DynamicTree::BoxQuery {
public:
    BoxQuery(const DynamicTree& tree, const double* point, PointId excluded_id, Worker& worker)
        : tree_(tree), dim_(tree.dim_), point_(point), excluded_id_(excluded_id), worker_(worker) {}

    bool shrink_box(const Node& node, double* upper) const {
        worker_.poll_cancellation(estimate_visit_cost(dim_));
        if (node.is_leaf()) return shrink_by_points(node, upper);
        const auto counts = count_objectives(node.groups.data(), point_, dim_, is_at_most);
        const EntryMask covering = select_entries(counts, dim_);
        EntryMask worse_once = select_entries(counts, dim_ - 1) & ~covering;
        for (EntryMask mask = covering; mask != 0; mask &= mask - 1) {
            if (!shrink_box(node.children[std::countr_zero(mask)], upper)) return false;
        }
        if (worse_once == 0) return true;
        worse_once &= match_entries(node.groups.data(), node.entry_count, upper, dim_, is_less);

        Slab slabs[group_size];
        std::size_t count = 0;
        for (; worse_once != 0; worse_once &= worse_once - 1)
            slabs[count++] = get_slab(node, std::countr_zero(worse_once));
        // Children go in ascending order of value, so that the first ones prune the others.
        while (count > 0) {
            const Slab* nearest = slabs;
            for (std::size_t i = 1; i < count; ++i)
                nearest = slabs[i].value < nearest->value ? slabs + i : nearest;
            const std::uint32_t entry = nearest->entry;
            shrink_box(node.children[entry], upper);
            std::size_t remaining_count = 0;
            for (const Slab slab : std::span(slabs, count)) {
                slabs[remaining_count] = slab;
                remaining_count += (slab.entry != entry) & (slab.value < upper[slab.objective]);
            }
            count = remaining_count;
        }
        return true;
    }

    Buffer<double> find_overlapping_points(const double* upper) && {
        upper_ = upper;
        visit_overlapping(tree_.root_);
        rows_.resize(row_count_ * dim_);
        return std::move(rows_);
    }

private:
    // The only objective in which a child's minima are worse than the point, and the value there.
    struct Slab {
        double value;
        std::uint32_t objective, entry;
    };

    static constexpr std::size_t max_pruner_count = 64;

    bool shrink_by_points(const Node& leaf, double* upper) const {
        for (std::size_t first = 0; first < leaf.entry_count; first += group_size) {
            const double* group = &leaf.groups[first * dim_];
            const auto counts = count_objectives(group, point_, dim_, is_at_most);
            for (EntryMask mask = select_entries(counts, dim_); mask != 0; mask &= mask - 1) {
                if (leaf.ids[first + std::countr_zero(mask)] != excluded_id_) return false;
            }
            const LaneCounts worse_once = simd::broadcast(1 - static_cast<std::int64_t>(dim_));
            for (std::size_t j = 0; j < dim_; ++j, group += group_size) {
                const Doubles value = simd::broadcast(point_[j]);
                Doubles minima = simd::broadcast(upper[j]);
                for (std::size_t i = 0; i < column_vectors; ++i) {
                    const Doubles values = simd::load(group + i * lanes);
                    const auto is_slab = (counts[i] == worse_once) & (values > value);
                    // All bits set is NaN.
                    minima = simd::min(Doubles(LaneCounts(values) | ~is_slab), minima);
                }
                upper[j] = simd::reduce_min(minima);
            }
        }
        return true;
    }

    Slab get_slab(const Node& node, std::uint32_t entry) const {
        const double* values = &node.groups[entry];
        std::uint32_t objective = 0;
        for (std::uint32_t j = 1; j < dim_; ++j)
            objective += j * (values[j * group_size] > point_[j]);
        return {values[objective * group_size], objective, entry};
    }

    // A skyline search, as by Papadias, Tao, Fu and Seeger (2003): the points found so far prune
    // the entries that they dominate within the box. Without it, a front with no slabs returns all
    // points.
    void visit_overlapping(const Node& node) {
        worker_.poll_cancellation(estimate_visit_cost(dim_) * (1 + pruner_count_ / 4));
        EntryMask mask = match_entries(node.groups.data(), node.entry_count, upper_, dim_, is_less);
        std::size_t applied_count = 0;
        const auto apply_pruners = [&] {
            for (; applied_count < pruner_count_ && mask != 0; ++applied_count) {
                mask &= ~match_entries(node.groups.data(), node.entry_count,
                                       &pruners_[applied_count * dim_], dim_, is_at_least);
            }
        };
        apply_pruners();
        if (node.is_leaf()) return append_rows(node, mask);

        // Until there are pruners, ordering leaves costs more than it saves.
        for (; mask != 0 && pruner_count_ == 0; mask &= mask - 1) {
            const Node& child = node.children[std::countr_zero(mask)];
            if (!child.is_leaf()) break;
            visit_overlapping(child);
        }
        apply_pruners();
        if (mask == 0) return;

        // The children whose minima dominate most of the box go first.
        double volumes[group_size];
        for (std::size_t first = 0; first < group_size; first += lanes) {
            Doubles volume = simd::broadcast(1.0);
            for (std::size_t j = 0; j < dim_; ++j) {
                volume *= upper_[j] - simd::max(simd::load(&node.groups[j * group_size + first]),
                                                simd::broadcast(point_[j]));
            }
            simd::store(volumes + first, volume);
        }
        for (; mask != 0; apply_pruners()) {
            std::size_t child = std::countr_zero(mask);
            for (EntryMask rest = mask & (mask - 1); rest != 0; rest &= rest - 1) {
                const std::size_t other = std::countr_zero(rest);
                child = volumes[other] > volumes[child] ? other : child;
            }
            mask ^= EntryMask{1} << child;
            visit_overlapping(node.children[child]);
        }
    }

    void append_rows(const Node& leaf, EntryMask mask) {
        // The first allocation is small enough for the allocator's fast path.
        constexpr std::size_t min_value_count = 96;
        if (const std::size_t size = (row_count_ + std::popcount(mask)) * dim_; size > rows_.size())
            rows_.resize(size <= min_value_count ? min_value_count : 4 * size);
        for (; mask != 0; mask &= mask - 1) {
            const std::size_t entry = std::countr_zero(mask);
            const double* values = &leaf.groups[tree_.get_offset(entry)];
            double* row = &rows_[row_count_ * dim_];
            for (std::size_t j = 0; j < dim_; ++j) row[j] = values[j * group_size];
            row_count_ += leaf.ids[entry] != excluded_id_;
        }
        // The row count of a typical front, which grows with `dim_`, is not worth pruning.
        if (row_count_ < std::size_t{10} << std::min<std::size_t>(dim_, 8)) return;
        for (; examined_count_ < row_count_ && pruner_count_ < max_pruner_count;
             ++examined_count_) {
            add_pruner(&rows_[examined_count_ * dim_]);
        }
    }

    // Skips a row that a pruner covers, and overwrites a pruner that the row covers.
    void add_pruner(const double* row) {
        pruners_.resize(max_pruner_count * dim_);
        double* const candidate = &pruners_[pruner_count_ * dim_];
        for (std::size_t j = 0; j < dim_; ++j)
            candidate[j] = row[j] > point_[j] ? row[j] : -HUGE_VAL;
        for (double* pruner = pruners_.data(); pruner != candidate; pruner += dim_) {
            bool is_covered = true, is_covering = true;
            for (std::size_t j = 0; j < dim_; ++j) {
                is_covered &= pruner[j] <= candidate[j];
                is_covering &= candidate[j] <= pruner[j];
            }
            if (is_covering) std::copy_n(candidate, dim_, pruner);
            if (is_covered || is_covering) return;
        }
        ++pruner_count_;
    }

    const DynamicTree& tree_;
    std::size_t dim_;
    const double *point_, *upper_ = nullptr;
    PointId excluded_id_;
    Worker& worker_;
    Buffer<double> rows_;
    Buffer<double> pruners_;  // rows, with -infinity where they are no worse than the point
    std::size_t row_count_ = 0, examined_count_ = 0, pruner_count_ = 0;
};

bool DynamicTree::shrink_box(const double* point, double* upper, PointId excluded_id,
                             Worker& worker) const {
    return BoxQuery(*this, point, excluded_id, worker).shrink_box(root_, upper);
}

Buffer<double> DynamicTree::find_overlapping_points(const double* point, const double* upper,
                                                    PointId excluded_id, Worker& worker) const {
    return BoxQuery(*this, point, excluded_id, worker).find_overlapping_points(upper);
}

}  // namespace evogauge::contributions
