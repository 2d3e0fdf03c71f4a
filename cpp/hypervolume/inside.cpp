#include "hypervolume/inside.hpp"

#include <algorithm>

#include "dominance/dominance.hpp"

namespace evogauge::hypervolume {

InsidePoints::InsidePoints(Points points, const double* ref, Worker& worker)
    : values_(points.size * points.dim),
      rows_(points.size),
      ref_(ref, ref + points.dim),
      ideal_(ref_) {
    std::size_t size = 0;
    for (std::size_t row = 0; row < points.size; ++row) {
        worker.poll_cancellation(3 * points.dim);
        if (!is_inside(points[row], ref, points.dim)) continue;
        for (std::size_t j = 0; j < points.dim; ++j) {
            values_[size * points.dim + j] = points[row][j];
            ideal_[j] = std::min(ideal_[j], points[row][j]);
        }
        rows_[size++] = row;
    }
    rows_.resize(size);
}

void InsidePoints::remove_dominated(Worker& worker) {
    const Points all = get_points();
    const auto keep_mask = find_nondominated(all, Duplicates::keep_first, worker);
    std::size_t size = 0;
    for (std::size_t i = 0; i < all.size; ++i) {
        worker.poll_cancellation(all.dim);
        if (!keep_mask[i]) continue;
        if (size < i) std::copy_n(all[i], all.dim, values_.data() + size * all.dim);
        rows_[size++] = rows_[i];
    }
    rows_.resize(size);
}

int InsidePoints::rescale_axes(Worker& worker, bool include_moderate) {
    const std::size_t dim = ref_.size();
    int exponent_sum = 0;
    for (std::size_t j = 0; j < dim && !rows_.empty(); ++j) {
        if (!include_moderate && is_moderate(ref_[j] - ideal_[j], dim)) continue;
        const int exponent = get_length_exponent(ideal_[j], ref_[j]);
        const auto scale_value = [&](double& value) { value = std::ldexp(value, -exponent); };
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            worker.poll_cancellation(10);
            scale_value(values_[i * dim + j]);
        }
        scale_value(ref_[j]);
        scale_value(ideal_[j]);
        exponent_sum += exponent;
    }
    return exponent_sum;
}

}  // namespace evogauge::hypervolume
