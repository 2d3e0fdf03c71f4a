// One code path evaluates a single point and a batch: the lanes hold coordinates, never different
// points. A batch passes through one component at a time in small tiles, which keeps that
// component's matrix in the L1 cache.
#include "problems/function.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "problems/composition.hpp"
#include "support/random.hpp"

namespace evogauge::problems {
namespace {

class TiledFunction final : public Function {
public:
    explicit TiledFunction(const Definition& definition)
        : composition_(definition),
          dim_(definition.components[0].shift.size()),
          cost_(definition.components.size() * (10 + dim_ * dim_ / 20)),
          noise_(definition.noise),
          is_noisy_(noise_ != 0 ||
                    std::ranges::any_of(definition.components, [](const auto& component) {
                        return component.noise != 0;
                    })) {
        if (!definition.is_noncontinuous) return;
        rounding_centre_.resize(simd::count_vectors(dim_));
        load_padded(definition.components[0].shift.data(), dim_, rounding_centre_.data());
    }

    std::size_t dim() const override { return dim_; }

    std::size_t cost() const override { return cost_; }

    void compute_errors(const double* rows, std::size_t stride, std::size_t count, Noise noise,
                        double* results) const override {
        TileBuffer buffer;
        for (std::size_t first = 0; first < count; first += max_tile_size) {
            const Tile points =
                buffer.make_tile(simd::count_vectors(dim_), std::min(max_tile_size, count - first));
            load_points(rows + first * stride, stride, points);
            double noise_draws[max_tile_size];
            for (std::size_t index = 0; index < points.count; ++index) {
                results[first + index] = 0;
                const std::uint64_t stream = noise.first_evaluation + first + index + 1;
                noise_draws[index] =
                    is_noisy_ ? std::abs(Random(noise.seed, stream).draw_normal()) : 0;
            }
            composition_.compute_values(points, noise_draws, results + first);
            for (std::size_t index = 0; index < points.count; ++index) {
                const double error = results[first + index] * (1 + noise_ * noise_draws[index]);
                // At a finite point, only overflow can give NaN.
                results[first + index] = error < infinity ? error : infinity;
            }
        }
    }

private:
    void load_points(const double* rows, std::size_t stride, Tile points) const {
        const std::size_t dim = dim_;
        specialize_vector_count(points.stride, [=](auto vector_count) {
            const std::size_t last = vector_count - 1, last_first = last * simd::width;
            for (std::size_t index = 0; index < points.count; ++index) {
                const double* row = rows + index * stride;
                for (std::size_t v = 0; v < last; ++v)
                    points[index][v] = simd::load(row + v * simd::width);
                points[index][last] = load_partial(row + last_first, dim - last_first);
            }
        });
        if (rounding_centre_.empty()) return;
        for (std::size_t index = 0; index < points.count; ++index) {
            Doubles* x = points[index];
            for (std::size_t v = 0; v < points.stride; ++v)
                x[v] = round_to_halves(x[v], x[v] - rounding_centre_[v]);
        }
    }

    Composition composition_;
    std::size_t dim_;
    std::size_t cost_;
    double noise_;
    bool is_noisy_;
    std::vector<Doubles> rounding_centre_;  // Empty unless the function is non-continuous.
};

}  // namespace

std::unique_ptr<Function> make_function(const Definition& definition) {
    return std::make_unique<TiledFunction>(definition);
}

bool are_finite(const double* values, std::size_t count) {
    // x * 0 is NaN unless x is finite.
    Words bits = {};
    std::size_t index = 0;
    for (; index + simd::width <= count; index += simd::width) {
        bits |= Words(simd::load(values + index) * 0.0);
    }
    double zero = simd::reduce_sum(Doubles(bits));
    for (; index < count; ++index) zero += values[index] * 0.0;
    return zero == 0;
}

bool evaluate_rows(const Function& function, Points points, Noise noise, double bias,
                   double* results, Worker& worker) {
    constexpr std::size_t task_nanoseconds = 100'000;
    const std::size_t task_size = round_up(task_nanoseconds / function.cost(), max_tile_size);
    std::atomic<bool> is_finite = true;
    const auto evaluate_task = [&](std::size_t task, Worker& task_worker) {
        const std::size_t first = task * task_size;
        const std::size_t count = std::min(task_size, points.size - first);
        task_worker.poll_cancellation(count * function.cost());
        if (!are_finite(points[first], count * points.dim)) is_finite = false;
        function.compute_errors(points[first], points.dim, count,
                                {noise.seed, noise.first_evaluation + first}, results + first);
        for (std::size_t row = first; row < first + count; ++row) results[row] += bias;
    };
    worker.for_each((points.size + task_size - 1) / task_size, evaluate_task,
                    static_cast<double>(points.size * function.cost()));
    return is_finite;
}

}  // namespace evogauge::problems
