// The expected improvement and the probability of improvement, in O(d (n + boxes)) per candidate.
//
// Both are sums over the boxes of products of F(upper) - F(lower), where F is the normal
// distribution function or its integral. F is tabulated by rank, with one candidate per SIMD lane.
// The differences may cancel, but the orthant below a box's upper corner is non-dominated too, so
// the error of a term is a few ulps of the total. A sum that underflows is repeated in logarithms.
#include "boxes/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "hypervolume/reference_offsets.hpp"
#include "support/simd.hpp"
#include "support/sort.hpp"

namespace evogauge::boxes {
namespace {

using hypervolume::max_objectives;
using simd::Doubles;

constexpr std::size_t lanes = simd::lanes<double>;
constexpr double inverse_sqrt_2pi = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
// Below this z-score, the continued fraction reaches double precision with `fraction_term_count`.
constexpr double max_tail_score = -8;
constexpr int fraction_term_count = 16;
// Scaled factors are below 2, so a term that underflows is negligible in a sum above this.
constexpr double min_scaled_sum = 0x1p-700;
constexpr double min_log_term_ratio = -100;

template <class T>
struct Derivatives {
    T by_mean{};
    T by_std{};
};

// A value of F and its derivatives, all divided by exp(log_scale).
struct Marginal {
    double log_scale = 0;
    double value = 0;
    Derivatives<double> derivatives{};
};

Marginal evaluate_marginal(Quantity quantity, double bound, double mean, double deviation) {
    const bool is_probability = quantity == Quantity::improvement_probability;
    const double distance = bound - mean;
    const double score = deviation > 0 ? distance / deviation : HUGE_VAL;
    const double log_density = -0.5 * score * score;
    if (std::isinf(log_density)) {
        if (distance <= 0) return {};
        return is_probability ? Marginal{0, 1, {}} : Marginal{0, distance, {-1, 0}};
    }
    double log_scale = 0;
    double density = inverse_sqrt_2pi;
    double probability = 0;
    double integral = 0;
    if (score < max_tail_score) {
        // Laplace's continued fraction of the Mills ratio, whose remainder gives the integral.
        double remainder = 0;
        for (int k = fraction_term_count; k > 0; --k) remainder = k / (remainder - score);
        log_scale = log_density;
        probability = density / (remainder - score);
        integral = deviation * remainder * probability;
    } else {
        density *= std::exp(log_density);
        probability = 0.5 * std::erfc(-score / std::numbers::sqrt2);
        integral = distance * probability + deviation * density;
    }
    if (!is_probability) return {log_scale, integral, {-probability, density}};
    return {log_scale, probability, {-density / deviation, -score * density / deviation}};
}

// The result is sum * 2^exponent * exp(log_scale). The derivatives have the same scale.
struct ScaledSum {
    double sum = 0;
    int exponent = 0;
    double log_scale = 0;
};

// Adds to `gradient` the derivatives of `weight` times the product of `factors`.
template <class T, class GetDerivatives>
inline void add_product_gradient(const T* factors, std::size_t dim, T weight,
                                 GetDerivatives get_derivatives, Derivatives<T>* gradient) {
    T prefixes[max_objectives];
    for (std::size_t j = 0; j < dim; ++j) {
        prefixes[j] = weight;
        weight *= factors[j];
    }
    T suffix = T{} + 1;
    for (std::size_t j = dim; j-- > 0; suffix *= factors[j]) {
        const Derivatives<T> derivatives = get_derivatives(j);
        gradient[j].by_mean += prefixes[j] * suffix * derivatives.by_mean;
        gradient[j].by_std += prefixes[j] * suffix * derivatives.by_std;
    }
}

class Integrator {
public:
    Integrator(const RankedBoxes& boxes, NormalCandidates candidates, Quantity quantity,
               const ExpectationOutput& output, Worker& worker)
        : boxes_(boxes),
          candidates_(candidates),
          quantity_(quantity),
          output_(output),
          worker_(worker),
          has_gradient_(output.mean_gradients != nullptr) {}

    // Writes the results of `count` <= `lanes` candidates, starting at row `first`.
    void evaluate_candidates(std::size_t first, std::size_t count) {
        const std::size_t dim = boxes_.dim;
        values_.resize(boxes_.values.size());
        derivatives_.resize(has_gradient_ ? values_.size() : 0);
        for_each_chunk(values_.size(), &worker_, [&](std::size_t begin, std::size_t end) {
            std::fill_n(&values_[begin], end - begin, Doubles{});
            if (has_gradient_)
                std::fill_n(&derivatives_[begin], end - begin, Derivatives<Doubles>{});
        });
        ScaledSum results[lanes];
        for (std::size_t lane = 0; lane < count; ++lane) {
            results[lane] = fill_lane(first + lane, lane);
        }
        Buffer<Derivatives<Doubles>> gradients(dim);
        const Doubles sums =
            has_gradient_ ? sum_boxes<true>(gradients.data()) : sum_boxes<false>(gradients.data());
        Buffer<Derivatives<double>> gradient(dim);
        for (std::size_t lane = 0; lane < count; ++lane) {
            results[lane].sum = sums[lane];
            for (std::size_t j = 0; j < dim; ++j) {
                gradient[j] = {gradients[j].by_mean[lane], gradients[j].by_std[lane]};
            }
            if (sums[lane] < min_scaled_sum) {
                results[lane] = sum_boxes_in_logarithms(first + lane, gradient.data());
            }
            write_result(first + lane, results[lane], gradient.data());
        }
    }

private:
    Marginal get_marginal(std::size_t row, std::size_t axis, std::size_t rank) const {
        worker_.poll_cancellation(50);
        return evaluate_marginal(quantity_, boxes_.values[axis * boxes_.rank_count + rank],
                                 candidates_.means[row][axis], candidates_.stds[row][axis]);
    }

    // Tabulates F for one candidate, scaled by its maximum on each axis. Returns the total scale.
    ScaledSum fill_lane(std::size_t row, std::size_t lane) {
        ScaledSum result;
        for (std::size_t j = 0; j < boxes_.dim; ++j) {
            const Marginal maximum = get_marginal(row, j, boxes_.rank_count - 1);
            if (maximum.value == 0) break;
            const int exponent = std::max(std::ilogb(maximum.value), -1000);
            const double axis_scale = std::ldexp(1.0, -exponent);
            result.exponent += exponent;
            result.log_scale += maximum.log_scale;
            for (std::size_t rank = 1; rank < boxes_.rank_count; ++rank) {
                const Marginal marginal = get_marginal(row, j, rank);
                if (marginal.value == 0) continue;
                const double log_ratio = marginal.log_scale - maximum.log_scale;
                const double ratio = log_ratio == 0 ? 1 : std::exp(log_ratio);
                const std::size_t index = j * boxes_.rank_count + rank;
                values_[index][lane] = marginal.value * axis_scale * ratio;
                if (!has_gradient_) continue;
                const auto [by_mean, by_std] = marginal.derivatives;
                derivatives_[index].by_mean[lane] = by_mean * axis_scale * ratio;
                derivatives_[index].by_std[lane] = by_std * axis_scale * ratio;
            }
        }
        return result;
    }

    template <bool HasGradient>
    Doubles sum_boxes(Derivatives<Doubles>* gradient) const {
        const std::size_t dim = boxes_.dim;
        const std::size_t stride = boxes_.rank_count;
        const Doubles* values = values_.data();
        const RankedBoxes::Side* end = boxes_.sides.data() + boxes_.sides.size();
        Doubles sum{};
        Doubles factors[max_objectives];
        for (const RankedBoxes::Side* box = boxes_.sides.data(); box != end; box += dim) {
            worker_.poll_cancellation(2 * dim);
            Doubles product = simd::broadcast(1.0);
            for (std::size_t j = 0; j < dim; ++j) {
                const Doubles* axis = values + j * stride;
                const Doubles factor = axis[box[j].upper] - axis[box[j].lower];
                if constexpr (HasGradient) factors[j] = factor;
                product *= factor;
            }
            sum += product;
            if constexpr (HasGradient) {
                const auto get_derivatives = [&](std::size_t j) {
                    const auto& upper = derivatives_[j * stride + box[j].upper];
                    const auto& lower = derivatives_[j * stride + box[j].lower];
                    return Derivatives<Doubles>{upper.by_mean - lower.by_mean,
                                                upper.by_std - lower.by_std};
                };
                add_product_gradient(factors, dim, simd::broadcast(1.0), get_derivatives, gradient);
            }
        }
        return sum;
    }

    // Scales each term by F at its own upper corner, so that no factor underflows.
    ScaledSum sum_boxes_in_logarithms(std::size_t row, Derivatives<double>* gradient) const {
        const std::size_t dim = boxes_.dim;
        const std::size_t stride = boxes_.rank_count;
        Buffer<double> logs(dim * stride, -HUGE_VAL);
        Buffer<Derivatives<double>> log_derivatives(logs.size());
        for (std::size_t index = 0; index < logs.size(); ++index) {
            const auto [log_scale, value, derivatives] =
                get_marginal(row, index / stride, index % stride);
            if (value == 0) continue;
            logs[index] = log_scale + std::log(value);
            log_derivatives[index] = {derivatives.by_mean / value, derivatives.by_std / value};
        }
        const auto compute_log_bound = [&](const RankedBoxes::Side* box) {
            worker_.poll_cancellation(2 * dim);
            double log_bound = 0;
            for (std::size_t j = 0; j < dim; ++j) log_bound += logs[j * stride + box[j].upper];
            return log_bound;
        };
        const RankedBoxes::Side* end = boxes_.sides.data() + boxes_.sides.size();
        ScaledSum result{0, 0, -HUGE_VAL};
        for (const RankedBoxes::Side* box = boxes_.sides.data(); box != end; box += dim) {
            result.log_scale = std::max(result.log_scale, compute_log_bound(box));
        }
        if (std::isinf(result.log_scale)) return {};
        std::fill_n(gradient, dim, Derivatives<double>{});
        double factors[max_objectives];
        for (const RankedBoxes::Side* box = boxes_.sides.data(); box != end; box += dim) {
            const double log_weight = compute_log_bound(box) - result.log_scale;
            if (log_weight < min_log_term_ratio) continue;
            worker_.poll_cancellation(20 * dim);
            const double weight = std::exp(log_weight);
            double product = weight;
            for (std::size_t j = 0; j < dim; ++j) {
                const double* axis = logs.data() + j * stride;
                factors[j] = -std::expm1(axis[box[j].lower] - axis[box[j].upper]);
                product *= factors[j];
            }
            result.sum += product;
            const auto get_derivatives = [&](std::size_t j) {
                const auto& upper = log_derivatives[j * stride + box[j].upper];
                const auto& lower = log_derivatives[j * stride + box[j].lower];
                return Derivatives<double>{upper.by_mean - (1 - factors[j]) * lower.by_mean,
                                           upper.by_std - (1 - factors[j]) * lower.by_std};
            };
            if (has_gradient_)
                add_product_gradient(factors, dim, weight, get_derivatives, gradient);
        }
        return result;
    }

    void write_result(std::size_t row, const ScaledSum& result,
                      const Derivatives<double>* gradient) const {
        const double logarithm =
            std::log(result.sum) + result.exponent * std::numbers::ln2 + result.log_scale;
        double value = logarithm;
        if (!output_.is_log) {
            value = result.log_scale == 0 ? std::ldexp(result.sum, result.exponent)
                                          : std::exp(logarithm);
        }
        // Rounding errors of the sum can exceed the maximum probability.
        const double max_probability = output_.is_log ? 0 : 1;
        if (quantity_ == Quantity::improvement_probability)
            value = std::min(value, max_probability);
        output_.values[row] = value;
        const auto unscale = [&](double derivative) {
            if (result.sum == 0 || derivative == 0) return 0.0;
            return derivative / result.sum * (output_.is_log ? 1 : value);
        };
        for (std::size_t j = 0; j < boxes_.dim && has_gradient_; ++j) {
            output_.mean_gradients[row * boxes_.dim + j] = unscale(gradient[j].by_mean);
            output_.std_gradients[row * boxes_.dim + j] = unscale(gradient[j].by_std);
        }
    }

    const RankedBoxes& boxes_;
    NormalCandidates candidates_;
    Quantity quantity_;
    const ExpectationOutput& output_;
    Worker& worker_;
    bool has_gradient_;
    // By axis, then by rank.
    Buffer<Doubles> values_;
    Buffer<Derivatives<Doubles>> derivatives_;
};

}  // namespace

void compute_expectations(const RankedBoxes& boxes, NormalCandidates candidates, Quantity quantity,
                          const ExpectationOutput& output, Worker& worker) {
    const std::size_t size = candidates.means.size;
    const auto evaluate_group = [&](std::size_t group, Worker& task_worker) {
        const std::size_t count = std::min(lanes, size - group * lanes);
        Integrator(boxes, candidates, quantity, output, task_worker)
            .evaluate_candidates(group * lanes, count);
        task_worker.add_progress(static_cast<double>(count) / static_cast<double>(size));
    };
    const std::size_t candidate_cost = 30 * boxes.values.size() + boxes.sides.size() / lanes;
    worker.for_each(round_up(size, lanes) / lanes, evaluate_group,
                    static_cast<double>(candidate_cost) * static_cast<double>(size));
}

}  // namespace evogauge::boxes
