// R2 (Hansen and Jaszkiewicz, 1998). Given weights are queries for the tree search. The exact value
// for two objectives (Schäpermeier and Kerschke, 2024) integrates the loss, which is piecewise
// linear in the weight, in O(n log n).
#include <limits>

#include "distance/minimax.hpp"
#include "distance/nearest.hpp"
#include "distance/search.hpp"
#include "support/sort.hpp"

namespace evogauge {
namespace {

using simd::Doubles;

enum class Scalarization { tchebycheff, linear };

// The weights are not negative, so the loss is minimal at the low corner of a box.
template <Scalarization Kind>
struct WeightedLoss {
    static constexpr BoundLocation bound_location = BoundLocation::low;
    static constexpr bool stops_early = false;

    Doubles start_total(Doubles values, const double* weights) const { return values * weights[0]; }
    Doubles update_total(Doubles total, Doubles values, const double* weights,
                         std::size_t k) const {
        const Doubles terms = values * weights[k];
        return Kind == Scalarization::linear ? total + terms : simd::max(terms, total);
    }
};

template <Scalarization Kind>
Buffer<double> minimize_losses(Points points, Points weights, Worker& worker) {
    if (points.size == 0) return Buffer<double>(weights.size, infinity);
    const KdTree tree(points, weights.size, SplitRule::cyclic, worker);
    return search_all_queries(tree, weights, WeightedLoss<Kind>{}, {.progress_fraction = 1},
                              worker);
}

// Returns w^2 for the weight w at which (1 - w) * other = w * value.
double compute_squared_weight(double value, double other) {
    const double weight = 1 / (1 + value / other);
    return weight * weight;
}

}  // namespace

double compute_weighted_r2(Points points, Points weights, Worker& worker) {
    if (points.size == 0) return infinity;
    return compute_power_mean(minimize_losses<Scalarization::tchebycheff>(points, weights, worker),
                              1);
}

Buffer<double> compute_linear_losses(Points points, Points weights, Worker& worker) {
    return minimize_losses<Scalarization::linear>(points, weights, worker);
}

double compute_exact_r2(Points points, Worker& worker) {
    if (points.size == 0) return infinity;
    const auto order =
        sort_indices(points.size, [&](std::size_t row) { return points[row][0]; }, &worker);
    // Each non-dominated point is optimal on two weight intervals, one on each side of the weight
    // at which its two losses are equal. They end at the corresponding weights of the adjacent
    // local nadir points.
    double total = 0, last_x = 0, last_y = infinity;
    for (const auto [x, row] : order) {
        worker.poll_cancellation(10);
        const double y = points[row][1];
        if (y >= last_y) continue;
        if (x == 0 && y == 0) return 0;
        total += x / 2 * (compute_squared_weight(x, last_y) - compute_squared_weight(x, y));
        if (last_y < infinity) {
            total += last_y / 2 *
                     (compute_squared_weight(last_y, x) - compute_squared_weight(last_y, last_x));
        }
        last_x = x;
        last_y = y;
    }
    return total + last_y / 2 * (1 - compute_squared_weight(last_y, last_x));
}

}  // namespace evogauge
