#include "hypervolume/scaled_front.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "hypervolume/inside.hpp"
#include "support/simd.hpp"

namespace evogauge::hypervolume {
namespace {

using Status = ScaledFront::Status;

// If no product exceeds this and the largest box exceeds its inverse, underflow is negligible.
constexpr double max_safe_magnitude = 0x1p400;
constexpr std::size_t rows_per_chunk = 1 << 16;

struct InputSummary {
    std::size_t inside_count = 0;
    double max_box_volume = 0;
    double max_product = 1;  // over any subset of the axes of any one point
    bool has_nan = false;
};

// Writes the offsets of the inside rows in [first, last), starting at row `first`.
template <std::size_t Dim = 2>
InputSummary gather_rows(Points points, const double* ref, std::size_t first, std::size_t last,
                         ReferenceOffsets& offsets) {
    if constexpr (Dim != 0) {
        if (points.dim != Dim) return gather_rows<(Dim + 1) % 5>(points, ref, first, last, offsets);
    }
    const std::size_t dim = Dim == 0 ? points.dim : Dim;
    InputSummary summary;
    double* const start = offsets[first];
    for (const double* row = points[first]; row != points[last]; row += dim) {
        double* output = start + summary.inside_count * dim;
        // Two axes at a time, on every SIMD level, so that all levels round the products alike.
        using Pair = simd::Vec<double, 16>;
        constexpr Pair ones{1, 1};
        Pair volumes = ones;
        Pair products = ones;
        auto is_pair_inside = ones > 0;
        const auto add_offsets = [&](Pair pair) {
            is_pair_inside &= pair > 0;
            volumes *= pair;
            products *= simd::max(pair, ones);
        };
        for (std::size_t j = 0; j < dim / 2; ++j) {
            const Pair pair = simd::load_lane<Pair>(*ref, j) - simd::load_lane<Pair>(*row, j);
            simd::store_lane(*output, j, pair);
            add_offsets(pair);
        }
        if (dim % 2 != 0) add_offsets(Pair{output[dim - 1] = ref[dim - 1] - row[dim - 1], 1});
        const double box_volume = volumes[0] * volumes[1];
        const double product = products[0] * products[1];
        if ((is_pair_inside[0] & is_pair_inside[1]) == 0) {
            for (std::size_t j = 0; j < dim; ++j)
                summary.has_nan |= std::isunordered(row[j], ref[j]);
            continue;
        }
        ++summary.inside_count;
        summary.max_box_volume = std::max(summary.max_box_volume, box_volume);
        summary.max_product = std::max(summary.max_product, product);
    }
    return summary;
}

InputSummary gather_chunks(Points points, const double* ref, ReferenceOffsets& offsets,
                           Worker& worker) {
    if (points.size <= rows_per_chunk) return gather_rows(points, ref, 0, points.size, offsets);
    std::vector<InputSummary> chunks((points.size + rows_per_chunk - 1) / rows_per_chunk);
    worker.for_each(chunks.size(), [&](std::size_t index, Worker&) {
        const std::size_t first = index * rows_per_chunk;
        const std::size_t last = std::min(points.size, first + rows_per_chunk);
        chunks[index] = gather_rows(points, ref, first, last, offsets);
    });
    InputSummary total;
    for (std::size_t index = 0; index < chunks.size(); ++index) {
        const InputSummary& chunk = chunks[index];
        const std::size_t first = index * rows_per_chunk;
        if (first != total.inside_count) {
            worker.poll_cancellation(chunk.inside_count * points.dim);
            std::copy(offsets[first], offsets[first + chunk.inside_count],
                      offsets[total.inside_count]);
        }
        total.inside_count += chunk.inside_count;
        total.has_nan |= chunk.has_nan;
        total.max_box_volume = std::max(total.max_box_volume, chunk.max_box_volume);
        total.max_product = std::max(total.max_product, chunk.max_product);
    }
    return total;
}

void gather_offsets(Points points, const double* ref, ScaledFront& front, Worker& worker) {
    const InputSummary summary = gather_chunks(points, ref, front.offsets, worker);
    front.offsets.size = summary.inside_count;
    front.max_box_volume = summary.max_box_volume;
    const bool is_safe =
        summary.max_product < max_safe_magnitude && summary.max_box_volume > 1 / max_safe_magnitude;
    front.status = is_safe ? Status::scaled : Status::unscalable;
    if (summary.inside_count == 0) front.status = Status::empty;
    if (summary.has_nan) front.status = Status::has_nan;
}

// Scaling an axis by a power of two changes no digit.
void gather_rescaled_offsets(Points points, const double* ref, ScaledFront& front, Worker& worker) {
    InsidePoints inside(points, ref, worker);
    for (std::size_t j = 0; j < points.dim; ++j) {
        if (std::isinf(ref[j]) || std::isinf(inside.get_ideal()[j])) {
            front.status = Status::infinite;
            return;
        }
    }
    front.exponent = inside.rescale_axes(worker, true);
    gather_offsets(inside.get_points(), inside.get_ref(), front, worker);
    // Every point had an offset that underflowed.
    if (front.status == Status::empty) front.status = Status::unscalable;
}

}  // namespace

ScaledFront scale_front(Points points, const double* ref, Worker& worker) {
    if (points.dim > max_objectives) {
        throw std::invalid_argument("objective count " + std::to_string(points.dim) +
                                    " exceeds the maximum of " + std::to_string(max_objectives));
    }
    ScaledFront front{Status::empty, ReferenceOffsets(points.size, points.dim)};
    gather_offsets(points, ref, front, worker);
    if (front.status == Status::unscalable) gather_rescaled_offsets(points, ref, front, worker);
    return front;
}

}  // namespace evogauge::hypervolume
