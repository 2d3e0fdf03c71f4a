// The parts of the spread of Deb, Pratap, Agarwal and Meyarivan (2002), in O(n log n), and the
// extremes of its generalisation by Zhou, Jin, Zhang, Sendhoff and Tsang (2006), in O(n d).
#include "distance/spread.hpp"

#include <algorithm>
#include <cmath>

#include "dominance/distinct.hpp"

namespace evogauge {
namespace {

bool is_lexicographically_less(const double* a, const double* b, std::size_t dim) {
    return std::lexicographical_compare(a, a + dim, b, b + dim);
}

double compute_distance(const double* a, const double* b) {
    return std::hypot(a[0] - b[0], a[1] - b[1]);
}

}  // namespace

Buffer<double> find_extreme_points(Points points, bool is_maximum) {
    const std::size_t dim = points.dim;
    const double sign = is_maximum ? -1 : 1;
    Buffer<double> extremes(dim * dim);
    for (std::size_t k = 0; k < dim; ++k) std::copy_n(points[0], dim, &extremes[k * dim]);
    for (std::size_t row = 1; row < points.size; ++row) {
        const double* point = points[row];
        for (std::size_t k = 0; k < dim; ++k) {
            double* extreme = &extremes[k * dim];
            if (sign * point[k] > sign * extreme[k]) continue;
            if (point[k] != extreme[k] || is_lexicographically_less(point, extreme, dim)) {
                std::copy_n(point, dim, extreme);
            }
        }
    }
    return extremes;
}

ConsecutiveGaps compute_consecutive_gaps(Points points, Points reference, Worker& worker) {
    const double *first = reference[0], *last = first;
    for (std::size_t row = 1; row < reference.size; ++row) {
        if (is_lexicographically_less(reference[row], first, 2)) first = reference[row];
        if (is_lexicographically_less(last, reference[row], 2)) last = reference[row];
    }
    const DistinctRows rows(points, {}, worker);
    const Points sorted = rows.points();
    Buffer<double> gaps(points.size - 1, 0.0);  // The gaps between duplicates stay 0.
    for (std::size_t i = 0; i + 1 < sorted.size; ++i) {
        worker.poll_cancellation(20);
        gaps[i] = compute_distance(sorted[i], sorted[i + 1]);
    }
    return {compute_distance(first, sorted[0]) + compute_distance(last, sorted[sorted.size - 1]),
            compute_dispersion(gaps)};
}

double compute_sparsity(Points points, Worker& worker) {
    double total = 0;
    for (std::size_t k = 0; k < points.dim; ++k) {
        const auto order = sort_indices(
            validate_point_count(points.size), [&](std::size_t row) { return points[row][k]; },
            &worker);
        for_each_chunk(points.size - 1, &worker, [&](std::size_t begin, std::size_t end) {
            double chunk_total = 0;
            for (std::size_t i = begin; i < end; ++i) {
                const double gap = order[i + 1].key - order[i].key;
                chunk_total += gap * gap;
            }
            total += chunk_total;
        });
    }
    return total / static_cast<double>(points.size - 1);
}

}  // namespace evogauge
