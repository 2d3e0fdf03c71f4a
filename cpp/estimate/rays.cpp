// The hypervolume as an integral over rays from the reference point (Deng and Zhang, 2019).
//
// Along a direction w, box k ends at t_k = min_j side_kj / w_j, and the union at the greatest t_k.
// Aimed at uniform points of the cube, a ray's term is the covered fraction of its cone, (max
// t_k)^d. That is nearly constant when much of the cube is covered. Otherwise rays are aimed at a
// uniform point of a box drawn by volume, as Karp and Luby draw points; directions then have a
// density in proportion to the sum of t_k^d, and the term is max t_k^d over that sum. Each lane is
// one replicate, and a ray costs one product and one minimum for each box and axis.
#include "estimate/rays.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "estimate/lattice.hpp"
#include "support/random.hpp"
#include "support/simd.hpp"
#include "support/sort.hpp"

namespace evogauge::estimate {
namespace {

using simd::Floats;
constexpr std::size_t lanes = simd::lanes<float>;
constexpr std::size_t tile_vectors = 2;
constexpr std::size_t tile_boxes = 4;

template <std::size_t Count>
[[gnu::always_inline]] inline void raise_to_power(Floats (&values)[Count], std::size_t power) {
    Floats bases[Count];
    std::copy_n(values, Count, bases);
    for (int bit = std::bit_width(power) - 2; bit >= 0; --bit) {
        for (Floats& value : values) value *= value;
        if ((power >> bit & 1) == 0) continue;
        for (std::size_t i = 0; i < Count; ++i) values[i] *= bases[i];
    }
}

template <RayTarget target>
class RayCaster {
public:
    RayCaster(const UnitBoxes& boxes, Random random, Worker& worker)
        : boxes_(boxes),
          worker_(worker),
          dim_(boxes.dim),
          size_(boxes.cumulative_fractions.size()),
          shifts_((dim_ + 1) * replicate_count),
          inverses_(dim_ * replicate_count) {
        for (std::uint32_t& shift : shifts_) shift = static_cast<std::uint32_t>(random.draw_bits());
        // A few square roots round identically on every machine, unlike pow.
        for (std::size_t root = 1; root < dim_; root *= 2) max_length_ = std::sqrt(max_length_);
    }

    void cast_point(std::uint64_t index, ReplicateSums& sums) {
        draw_directions(get_lattice_phase(index));
        alignas(cache_line) float terms[replicate_count];
        for (std::size_t lane = 0; lane < replicate_count; lane += tile_vectors * lanes) {
            trace_rays(lane, terms + lane);
        }
        for (std::size_t r = 0; r < replicate_count; ++r) sums[r] += terms[r];
    }

private:
    // Writes 1 / w, for a uniform w on an outer face of the cube or of the box drawn. The cones of
    // a box's faces have equal volumes.
    void draw_directions(std::uint32_t phase) {
        constexpr float full_scale = 0x1p31F;
        float* inverses = inverses_.data();
        for (std::size_t j = 0; j < dim_; ++j) {
            const std::uint32_t start = phase * lattice_vector[j + 1];
            const std::uint32_t* shifts = shifts_.data() + j * replicate_count;
            for (std::size_t r = 0; r < replicate_count; ++r) {
                // Folding the interval in two makes the integrand periodic, as lattices need.
                const auto position = static_cast<std::int32_t>(start + shifts[r]);
                inverses[j * replicate_count + r] =
                    static_cast<float>(position ^ (position >> 31)) + 0.5F;
            }
        }
        for (std::size_t r = 0; r < replicate_count; ++r) {
            double position = (phase + shifts_[dim_ * replicate_count + r] + 0.5) * 0x1p-32;
            std::size_t box = 0;
            if constexpr (target == RayTarget::boxes) {
                const double* ends = boxes_.cumulative_fractions.data();
                box = count_up_to(ends, size_, position);
                const double start = box == 0 ? 0 : ends[box - 1];
                position = (position - start) / (ends[box] - start);
            }
            const auto face = static_cast<std::uint32_t>(position * static_cast<double>(dim_));
            inverses[std::min<std::size_t>(face, dim_ - 1) * replicate_count + r] = full_scale;
            for (std::size_t j = 0; target == RayTarget::boxes && j < dim_; ++j) {
                inverses[j * replicate_count + r] *= boxes_.sides[box * dim_ + j];
            }
        }
        for (float& inverse : inverses_) inverse = full_scale / inverse;
    }

    struct Accumulator {
        Floats maximum[tile_vectors] = {};
        Floats sum[tile_vectors] = {};
    };

    // Keeps the d-th power a normal float. Rays that it changes weigh under 2^-45 of the whole.
    Floats clamp_length(Floats length) const {
        return simd::min(simd::max(length, simd::broadcast(1 / max_length_)),
                         simd::broadcast(max_length_));
    }

    template <std::size_t Boxes>
    [[gnu::always_inline]] void add_boxes(const float* sides, const float* inverses,
                                          Accumulator& accumulator) const {
        constexpr std::size_t count = Boxes * tile_vectors;
        Floats ends[count];
        const auto compute_end = [&](std::size_t j, std::size_t i) {
            return simd::load(inverses + j * replicate_count + i % tile_vectors * lanes) *
                   sides[i / tile_vectors * dim_ + j];
        };
#pragma GCC unroll 8
        for (std::size_t i = 0; i < count; ++i) ends[i] = compute_end(0, i);
        for (std::size_t j = 1; j < dim_; ++j) {
#pragma GCC unroll 8
            for (std::size_t i = 0; i < count; ++i) {
                ends[i] = simd::min(ends[i], compute_end(j, i));
            }
        }
        if constexpr (target == RayTarget::boxes) {
            for (Floats& end : ends) end = clamp_length(end);
            raise_to_power(ends, dim_);
        }
#pragma GCC unroll 8
        for (std::size_t i = 0; i < count; ++i) {
            accumulator.maximum[i % tile_vectors] =
                simd::max(accumulator.maximum[i % tile_vectors], ends[i]);
            if constexpr (target == RayTarget::boxes) accumulator.sum[i % tile_vectors] += ends[i];
        }
    }

    void trace_rays(std::size_t lane, float* terms) const {
        const float* inverses = inverses_.data() + lane;
        Accumulator accumulator;
        // Floats would lose the small terms of a long sum, so each batch is added to a double.
        constexpr std::size_t boxes_per_batch = 256;
        double sums[tile_vectors * lanes] = {};
        for (std::size_t box = 0; box < size_;) {
            const std::size_t end = std::min(size_, box + boxes_per_batch);
            worker_.poll_cancellation((end - box + 20) * dim_ / 2);
            for (; box + tile_boxes <= end; box += tile_boxes) {
                add_boxes<tile_boxes>(boxes_.sides.data() + box * dim_, inverses, accumulator);
            }
            for (; box < end; ++box)
                add_boxes<1>(boxes_.sides.data() + box * dim_, inverses, accumulator);
            for (std::size_t v = 0; target == RayTarget::boxes && v < tile_vectors; ++v) {
                simd::store(terms + v * lanes, std::exchange(accumulator.sum[v], Floats{}));
                for (std::size_t i = v * lanes; i < (v + 1) * lanes; ++i) sums[i] += terms[i];
            }
        }
        if constexpr (target == RayTarget::cube) {
            for (Floats& end : accumulator.maximum) end = clamp_length(end);
            raise_to_power(accumulator.maximum, dim_);
        }
        for (std::size_t v = 0; v < tile_vectors; ++v) {
            simd::store(terms + v * lanes, accumulator.maximum[v]);
        }
        for (std::size_t i = 0; target == RayTarget::boxes && i < std::size(sums); ++i) {
            terms[i] /= static_cast<float>(sums[i]);
        }
    }

    const UnitBoxes& boxes_;
    Worker& worker_;
    std::size_t dim_;
    std::size_t size_;
    float max_length_ = 0x1p110F;
    Buffer<std::uint32_t> shifts_;  // by axis and replicate; the last row draws box and face
    Buffer<float> inverses_;        // by axis and replicate
};

template <RayTarget target>
ReplicateSums cast_points(const UnitBoxes& boxes, std::uint64_t seed, std::uint64_t first,
                          std::uint64_t last, Worker& worker) {
    RayCaster<target> caster(boxes, Random(seed, first / lattice_size), worker);
    ReplicateSums sums{};
    for (std::uint64_t index = first; index < last; ++index) caster.cast_point(index, sums);
    return sums;
}

}  // namespace

ReplicateSums cast_rays(const UnitBoxes& boxes, RayTarget target, std::uint64_t seed,
                        std::uint64_t first, std::uint64_t last, Worker& worker) {
    return (target == RayTarget::cube
                ? cast_points<RayTarget::cube>
                : cast_points<RayTarget::boxes>)(boxes, seed, first, last, worker);
}

}  // namespace evogauge::estimate
