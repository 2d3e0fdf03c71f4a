// A new point adds the volume of its exclusive region or, in 4 to 8 objectives, of its intersection
// with the boxes of the non-dominated region. Evicting the points that it dominates removes no
// volume, so the hypervolume is a sum of positive terms, without cancellation.
#include "contributions/archive.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "contributions/exclusive_region.hpp"
#include "dominance/dominance.hpp"
#include "hypervolume/exact.hpp"
#include "support/sort.hpp"

namespace evogauge::contributions {
namespace {

bool is_covering(const double* point, const double* target, std::size_t dim) {
    bool is_covered = true;
    for (std::size_t j = 0; j < dim; ++j) is_covered &= point[j] <= target[j];
    return is_covered;
}

}  // namespace

Archive::Archive(std::size_t dim, std::span<const double> ref)
    : ref_(ref.begin(), ref.end()),
      tree_(dim),
      can_use_bounds_(UpperBounds::min_dim <= dim && dim <= UpperBounds::max_dim) {}

void Archive::assign_points(const PointList& list, double volume, Worker& worker) {
    const Points points = list.get_points();
    if (dim() == 2) {
        Staircase staircase;
        for (const auto [x, row] :
             sort_indices(points.size, [&](std::size_t i) { return points[i][0]; }, &worker)) {
            worker.poll_cancellation(20);
            staircase.append_step({x, points[row][1], list.ids[row]});
        }
        staircase_ = std::move(staircase);
    } else {
        // The partition is deferred to the first single insertion: the next batch may be merged
        // too.
        tree_ = DynamicTree(points, list.ids, 0, worker);
    }
    size_ = points.size;
    volume_ = volume;
    bounds_.reset();
}

PointList Archive::collect_points(Worker& worker) const {
    PointList unordered = tree_.collect_points(worker);
    unordered.values.reserve(size_ * dim());
    unordered.ids.reserve(size_);
    staircase_.for_each_step([&](const Staircase::Step& step) {
        worker.poll_cancellation(10);
        unordered.values.push_back(step.x);
        unordered.values.push_back(step.y);
        unordered.ids.push_back(step.id);
    });
    const auto order =
        sort_indices(size_, [&](std::size_t i) { return unordered.ids[i]; }, &worker);
    PointList list{dim(), Buffer<double>(size_ * dim()), Buffer<PointId>(size_)};
    for (std::size_t i = 0; i < size_; ++i) {
        worker.poll_cancellation(10);
        list.ids[i] = unordered.ids[order[i].index];
        std::copy_n(unordered.get_points()[order[i].index], dim(), &list.values[i * dim()]);
    }
    return list;
}

// Leaves `bounds_` either empty or able to add `point`. They are built once the exclusive regions
// have cost about as much as building them does.
void Archive::prepare_bounds(const double* point, Worker& worker) {
    const auto check_usable = [&](const UpperBounds& bounds, const double* next_point) {
        return can_use_bounds_ = !bounds.has_too_many_bounds() && bounds.can_add(next_point);
    };
    const bool has_capacity = 2 * size_ < UpperBounds::get_max_point_count(dim());
    if (can_use_bounds_ && has_capacity && !bounds_ && insertions_without_bounds_++ >= size_ / 4) {
        insertions_without_bounds_ = 0;
        UpperBounds bounds(ref_.data(), dim());
        const PointList list = collect_points(worker);
        const Points points = list.get_points();
        for (std::size_t i = 0; i < points.size; ++i) {
            if (!check_usable(bounds, points[i])) return;
            bounds.add_point(points[i], worker);
        }
        bounds_ = std::move(bounds);
    }
    if (bounds_ && (!check_usable(*bounds_, point) || bounds_->has_too_many_points()))
        bounds_.reset();
}

// Also adds `point` to `bounds_`, if they are in use.
double Archive::compute_improvement(const double* point, Worker& worker) {
    prepare_bounds(point, worker);
    if (bounds_) return bounds_->add_point(point, worker);
    return ExclusiveRegion(tree_, point, ref_.data(), worker).compute_volume();
}

// Returns whether the point was inserted. Appends the IDs that it evicts to `discarded_ids_`.
bool Archive::add_point(const double* point, PointId id, Worker& worker) {
    worker.poll_cancellation(100);
    const std::size_t initial_discarded_count = discarded_ids_.size();
    if (dim() == 2) {
        const auto area = staircase_.insert_step(
            {point[0], point[1], id}, has_ref() ? ref_[0] : -HUGE_VAL,
            has_ref() ? ref_[1] : -HUGE_VAL,
            [&](PointId evicted_id) { discarded_ids_.push_back(evicted_id); });
        if (!area) return false;
        volume_ += *area;
    } else {
        tree_.prepare_insertion(point, worker);
        if (tree_.covers_point(point, worker)) return false;
        if (has_ref()) volume_ += compute_improvement(point, worker);
        tree_.erase_covered(point, discarded_ids_);
        tree_.insert_point(point, id);
    }
    size_ = size_ + 1 - (discarded_ids_.size() - initial_discarded_count);
    return true;
}

void Archive::merge_points(Points points, PointId first_id, Worker& worker) {
    PointList list = collect_points(worker);
    list.values.insert(list.values.end(), points[0], points[points.size]);
    list.ids.resize(size_ + points.size);
    for (std::size_t i = 0; i < points.size; ++i) list.ids[size_ + i] = first_id + PointId(i);
    const RowMask mask = find_nondominated(list.get_points(), Duplicates::keep_first, worker);
    std::size_t size = 0;
    for (std::size_t i = 0; i < mask.size(); ++i) {
        worker.poll_cancellation(5);
        if (!mask[i]) {
            discarded_ids_.push_back(list.ids[i]);
            continue;
        }
        if (size < i) std::copy_n(&list.values[i * dim()], dim(), &list.values[size * dim()]);
        list.ids[size++] = list.ids[i];
    }
    list.ids.resize(size);
    if (list.ids.back() < first_id) return;
    const double volume =
        has_ref()
            ? hypervolume::compute_hypervolume(list.get_points(), ref_.data(), worker).get_value()
            : 0;
    assign_points(list, std::max(volume_, volume), worker);
}

std::size_t Archive::add_points(Points points, PointId first_id, Worker& worker) {
    // A large batch is faster to compute from scratch, which can also use every thread.
    constexpr std::size_t min_merged_size = 32;
    discarded_ids_.clear();
    if (points.size >= std::max(min_merged_size, size_ / 2)) {
        merge_points(points, first_id, worker);
    } else {
        for (std::size_t i = 0; i < points.size; ++i) {
            const PointId id = first_id + PointId(i);
            if (!add_point(points[i], id, worker)) discarded_ids_.push_back(id);
            if (points.size > 1) worker.add_progress(1.0 / static_cast<double>(points.size));
        }
    }
    return points.size -
           std::ranges::count_if(discarded_ids_, [&](PointId id) { return id >= first_id; });
}

void Archive::record_history(Points points, double* volumes, Worker& worker) {
    // The inserted point with the largest box covers most of a population, and is cheap to test.
    const double* pivot = nullptr;
    double max_box_volume = -1;
    const double row_fraction = 1.0 / static_cast<double>(points.size);
    for (std::size_t i = 0; i < points.size; ++i) {
        worker.poll_cancellation(dim());
        const double* point = points[i];
        discarded_ids_.clear();
        if (!(pivot && is_covering(pivot, point, dim())) && add_point(point, PointId(i), worker)) {
            double box_volume = 1;
            for (std::size_t j = 0; j < dim(); ++j) box_volume *= std::max(0.0, ref_[j] - point[j]);
            if (box_volume > max_box_volume) pivot = point;
            max_box_volume = std::max(max_box_volume, box_volume);
        }
        volumes[i] = volume_;
        worker.add_progress(row_fraction);
    }
}

}  // namespace evogauge::contributions
