// The optimal subset in two objectives, by Lagrangian relaxation (Aggarwal, Schieber and Tokuyama
// 1994). The area that a step adds after another has the Monge property, so the optimal area is
// concave in the subset size. A penalty per step therefore replaces the constraint on the size, and
// one linear pass finds the optimum for a penalty. The search takes about log2(n) passes.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "contributions/contributions.hpp"
#include "hypervolume/inside.hpp"
#include "support/sort.hpp"

namespace evogauge::contributions {
namespace {

struct Step {
    double x;
    double y;
    std::int64_t row;
};

struct Subset {
    Buffer<std::size_t> indices;  // ascending
    double area = 0;
};

// Areas exclude the margins between the front's nadir and the reference point, which may be so much
// larger that they would round away all differences. A subset loses what it leaves of them.
class SubsetSolver {
public:
    // `steps` is not empty, and has ascending x and descending y.
    SubsetSolver(const Buffer<Step>& steps, const double* ref, Worker& worker)
        : steps_(steps),
          first_(steps.front()),
          last_(steps.back()),
          right_margin_(ref[0] - last_.x),
          top_margin_(ref[1] - first_.y),
          predecessors_(steps.size()),
          hull_(steps.size()),
          worker_(worker) {}

    Buffer<std::size_t> select_steps(std::size_t count) {
        std::iota(predecessors_.begin(), predecessors_.end(), no_step);
        // Each is optimal for its own size.
        Subset smaller{{}, -top_margin_ * (last_.x - first_.x + right_margin_) - get_right_loss(0)};
        Subset larger = trace_subset(steps_.size() - 1);
        const auto get_gap = [&] {
            return static_cast<double>(larger.indices.size() - smaller.indices.size());
        };
        const double initial_gap = get_gap();
        while (smaller.indices.size() < count && count < larger.indices.size()) {
            const double gap = get_gap();
            Subset subset = trace_subset(find_last_step((larger.area - smaller.area) / gap));
            const std::size_t size = subset.indices.size();
            if (size <= smaller.indices.size() || size >= larger.indices.size())
                return splice_subsets(smaller.indices, std::move(larger.indices), count);
            (size < count ? smaller : larger) = std::move(subset);
            worker_.add_progress(std::log(gap / get_gap()) / std::log(initial_gap));
        }
        return std::move(count == 0 ? smaller.indices : larger.indices);
    }

private:
    static constexpr std::size_t no_step = -1;

    // The best subset that ends at a step. A next step adds a term that is linear in its x.
    struct Line {
        double value;
        double y;
        std::size_t index;
    };

    double get_added_area(double top, std::size_t index) const {
        return (top - steps_[index].y) * (last_.x - steps_[index].x);
    }
    double get_initial_area(std::size_t index) const {
        return get_added_area(first_.y, index) - top_margin_ * (steps_[index].x - first_.x);
    }
    double get_right_loss(std::size_t last_index) const {
        return right_margin_ * (steps_[last_index].y - last_.y);
    }

    // Maximizes the area minus `penalty` per step, on the upper envelope of the lines. The other
    // steps of that subset are in `predecessors_`.
    std::size_t find_last_step(double penalty) {
        Line* head = hull_.data();
        Line* tail = head;
        *tail++ = {-penalty, first_.y, 0};
        double best_value = -penalty - get_right_loss(0);
        std::size_t best_index = 0;
        for (std::size_t i = 1; i < steps_.size(); ++i) {
            worker_.poll_cancellation(10);
            const double width = last_.x - steps_[i].x;
            while (tail - head >= 2 && head[1].value - head->value > (head->y - head[1].y) * width)
                ++head;
            const double extended = head->value + get_added_area(head->y, i);
            const double initial = get_initial_area(i);
            predecessors_[i] = extended > initial ? head->index : no_step;
            const Line line{std::max(extended, initial) - penalty, steps_[i].y, i};
            if (const double value = line.value - get_right_loss(i); value > best_value) {
                best_value = value;
                best_index = i;
            }
            while (tail - head >= 2 &&
                   (line.value - tail[-1].value) * (tail[-2].y - tail[-1].y) >=
                       (tail[-1].value - tail[-2].value) * (tail[-1].y - line.y)) {
                --tail;
            }
            *tail++ = line;
        }
        return best_index;
    }

    Subset trace_subset(std::size_t last_index) {
        Subset subset{{}, -get_right_loss(last_index)};
        for (std::size_t i = last_index; i != no_step; i = predecessors_[i]) {
            worker_.poll_cancellation(5);
            subset.indices.push_back(i);
            subset.area += predecessors_[i] == no_step
                               ? get_initial_area(i)
                               : get_added_area(steps_[predecessors_[i]].y, i);
        }
        std::ranges::reverse(subset.indices);
        return subset;
    }

    // If two subsets are optimal for one penalty, so is a prefix of the larger with a suffix of the
    // smaller, joined where two adjacent steps of the larger lie between two of the smaller.
    static Buffer<std::size_t> splice_subsets(const Buffer<std::size_t>& smaller,
                                              Buffer<std::size_t> larger, std::size_t count) {
        const std::size_t shift = count - smaller.size();
        std::size_t i = 0;
        while (i < smaller.size() && larger[i + shift] > smaller[i]) ++i;
        for (; i < smaller.size(); ++i) larger[i + shift] = smaller[i];
        larger.resize(count);
        return larger;
    }

    const Buffer<Step>& steps_;
    Step first_;
    Step last_;
    double right_margin_;
    double top_margin_;
    Buffer<std::size_t> predecessors_;
    Buffer<Line> hull_;
    Worker& worker_;
};

}  // namespace

RowIndices select_optimal_subset_2d(Points points, const double* ref, std::size_t count,
                                    Worker& worker) {
    hypervolume::InsidePoints inside(points, ref, worker);
    inside.remove_dominated(worker);
    inside.rescale_axes(worker);
    const Points front = inside.get_points();
    Buffer<Step> steps;
    steps.reserve(front.size);
    for (const auto [x, i] :
         sort_indices(front.size, [&](std::size_t i) { return front[i][0]; }, &worker)) {
        worker.poll_cancellation(10);
        steps.push_back({x, front[i][1], static_cast<std::int64_t>(inside.get_row(i))});
    }
    RowIndices rows;
    if (!steps.empty()) {
        for (const std::size_t i :
             SubsetSolver(steps, inside.get_ref(), worker).select_steps(count))
            rows.push_back(steps[i].row);
    }
    pad_selection(rows, count, points.size);
    const auto order = sort_indices(count, [&](std::size_t i) { return rows[i]; }, &worker);
    for (std::size_t i = 0; i < count; ++i) rows[i] = static_cast<std::int64_t>(order[i].key);
    return rows;
}

}  // namespace evogauge::contributions
