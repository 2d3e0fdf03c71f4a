// A box decomposition can be neither resumed nor distributed, and its worst case of n^(d/2) corners
// takes a thousand times as long as a typical front of the same size. The corner counts of two
// small subsets predict that case.
#include "hypervolume/decomposition_probe.hpp"

#include <algorithm>

#include "hypervolume/box_decomposition.hpp"
#include "support/random.hpp"

namespace evogauge::hypervolume {
namespace {

constexpr double max_corner_count = 1.5e7;
// On typical fronts the growth slows and most corners are closed at once, so more are allowed.
constexpr double max_typical_corner_count = 1e9;
// From this size on, subsets of 1/256 and 1/64 are large enough to show a typical growth.
constexpr std::size_t min_sparse_probe_size = 12'000;

// The factor by which the corner count can grow with `ratio` times the points.
double get_max_corner_growth(double ratio, std::size_t dim) {
    double growth = 1;
    for (std::size_t pair = 0; pair < dim / 2; ++pair) growth *= ratio;
    return growth;
}

}  // namespace

RankedFront subsample_front(const RankedFront& front, std::size_t step) {
    RankedFront subset(front.size / step, front.dim);
    subset.axes = front.axes;
    Random random(0);
    for (std::size_t i = 0; i < subset.size; ++i) {
        const std::size_t point = i * step + random.draw_index(step);
        for (std::size_t j = 0; j < front.dim; ++j) {
            subset.get_column(j)[i] = front.get_column(j)[point];
        }
    }
    return subset;
}

bool is_decomposition_too_long(const RankedFront& front, Worker& worker) {
    // The worst case has a staircase with an equal number of points on each pair of axes.
    const double staircase_size =
        static_cast<double>(2 * front.size) / static_cast<double>(front.dim);
    if (get_max_corner_growth(staircase_size, front.dim) <= max_corner_count) return false;
    const double max_growth = get_max_corner_growth(4, front.dim);
    const auto count_corners = [&](std::size_t step) {
        return static_cast<double>(
            count_decomposition_corners(subsample_front(front, step), worker));
    };
    const double small_count = count_corners(64);
    if (front.size >= min_sparse_probe_size && small_count < max_growth / 2 * count_corners(256)) {
        return false;
    }
    const double count = count_corners(16);
    const double growth = std::min(count / small_count, max_growth);
    const bool is_typical = growth < max_growth / 2;
    return count * growth * growth > (is_typical ? max_typical_corner_count : max_corner_count);
}

}  // namespace evogauge::hypervolume
