// Refines the bounds of all sets in rounds, so that they share the time.
#include "estimate/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "estimate/bound_tree.hpp"
#include "estimate/reduced_fronts.hpp"
#include "hypervolume/scaled_front.hpp"
#include "hypervolume/unscalable_front.hpp"

namespace evogauge::estimate {
namespace {

using hypervolume::ScaledFront;

// For the trees of all sets, beyond a multiple of the size of their points.
constexpr std::size_t max_tree_bytes = std::size_t{48} << 20;

class BoundRefiner {
public:
    virtual ~BoundRefiner() = default;
    // Does one round, and returns false if no later one can narrow the bounds.
    virtual bool refine_bounds(double time_limit, Worker& worker) = 0;

    NodeBounds bounds{0, HUGE_VAL};
};

class ScaledRefiner final : public BoundRefiner {
public:
    ScaledRefiner(ScaledFront front, std::size_t max_bytes, Worker& worker)
        : front_(std::move(front)),
          max_bytes_(max_bytes + 2 * sizeof(double) * front_.offsets.values.size()) {
        while (std::isinf(bounds.upper)) ScaledRefiner::refine_bounds(0, worker);
    }

    bool refine_bounds(double time_limit, Worker& worker) override {
        if (tree_) {
            tree_->refine_bounds(time_limit, worker);
        } else if (const auto reduced_bounds = reduced_fronts_.refine_bounds(time_limit, worker)) {
            bounds = bounds.intersect(*reduced_bounds);
            return true;
        } else {
            tree_.emplace(front_.offsets, max_bytes_, worker);
        }
        bounds = bounds.intersect(tree_->get_bounds());
        return tree_->can_refine();
    }

private:
    ScaledFront front_;
    std::size_t max_bytes_;
    ReducedFronts reduced_fronts_{front_};
    std::optional<BoundTree> tree_;
};

// Bounds each term of the front with a temporary tree.
class UnscalableRefiner final : public BoundRefiner {
public:
    UnscalableRefiner(Points points, const double* ref, Worker& worker)
        : front_(points, ref, worker), terms_(front_.get_size()) {
        for (std::size_t point = 0; point < terms_.size(); ++point) {
            worker.poll_cancellation(20);
            terms_[point] = {0, front_.get_box_volume(point)};
            bounds.lower = std::max(bounds.lower, terms_[point].upper * (1 - bound_rounding_error));
        }
        sum_terms();
    }

    int get_exponent() const { return front_.get_exponent(); }

    bool refine_bounds(double time_limit, Worker& worker) override {
        max_width_ =
            std::min(max_width_, bounds.get_width() / static_cast<double>(terms_.size())) / 4;
        worker.for_each(terms_.size(), [&](std::size_t point, Worker& task_worker) {
            const auto needs_refinement = [&] {
                return terms_[point].get_width() > max_width_ &&
                       task_worker.get_elapsed_seconds() < time_limit;
            };
            if (!needs_refinement()) return;
            const auto clipped = front_.clip_preceding_rows(point, task_worker);
            const double box_volume = front_.get_box_volume(point);
            for (BoundTree tree(clipped, max_tree_bytes / 8, task_worker);;
                 tree.refine_bounds(time_limit, task_worker)) {
                const NodeBounds covered = tree.get_bounds();
                terms_[point] = terms_[point].intersect(
                    {box_volume * (1 - covered.upper), box_volume * (1 - covered.lower)});
                if (!tree.can_refine() || !needs_refinement()) return;
            }
        });
        sum_terms();
        return max_width_ * static_cast<double>(terms_.size()) >
               bound_rounding_error * bounds.lower;
    }

private:
    void sum_terms() {
        NodeBounds total;
        for (const NodeBounds term : terms_) total = total + term;
        bounds = bounds.intersect(total.add_rounding_error());
    }

    hypervolume::UnscalableFront front_;
    Buffer<NodeBounds> terms_;
    double max_width_ = HUGE_VAL;  // of a term, after the last round
};

}  // namespace

std::vector<VolumeBounds> compute_volume_bounds(std::span<const Points> sets, const double* ref,
                                                double max_ratio, double time_limit,
                                                Worker& worker) {
    std::vector<VolumeBounds> results(sets.size());
    // Null once the set needs no refinement.
    std::vector<std::unique_ptr<BoundRefiner>> refiners(sets.size());
    const auto store_bounds = [&](std::size_t index, bool can_refine) {
        const auto [lower, upper] = refiners[index]->bounds;
        results[index] = {lower, upper, results[index].exponent};
        if (!can_refine || upper <= max_ratio * lower) refiners[index].reset();
    };
    worker.for_each(sets.size(), [&](std::size_t index, Worker& task_worker) {
        ScaledFront front = hypervolume::scale_front(sets[index], ref, task_worker);
        if (front.status == ScaledFront::Status::scaled) {
            results[index].exponent = front.exponent;
            refiners[index] = std::make_unique<ScaledRefiner>(
                std::move(front), max_tree_bytes / sets.size(), task_worker);
        } else if (front.status == ScaledFront::Status::unscalable) {
            auto refiner = std::make_unique<UnscalableRefiner>(sets[index], ref, task_worker);
            results[index].exponent = refiner->get_exponent();
            refiners[index] = std::move(refiner);
        } else if (front.status == ScaledFront::Status::infinite) {
            results[index] = {HUGE_VAL, HUGE_VAL, 0};
        }
        if (refiners[index]) store_bounds(index, true);
    });
    const auto is_active = [](const auto& refiner) { return refiner != nullptr; };
    while (std::any_of(refiners.begin(), refiners.end(), is_active) &&
           worker.get_elapsed_seconds() < time_limit) {
        worker.for_each(sets.size(), [&](std::size_t index, Worker& task_worker) {
            if (!refiners[index] || task_worker.get_elapsed_seconds() > time_limit) return;
            store_bounds(index, refiners[index]->refine_bounds(time_limit, task_worker));
        });
    }
    return results;
}

}  // namespace evogauge::estimate
