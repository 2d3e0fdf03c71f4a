// The functions are those of the organisers' code, rearranged so that nothing cancels near the
// minimum of 0. Sums are taken in a fixed order, so all SIMD levels agree. Each costs O(dim).
#include "problems/basic_functions.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <stdexcept>
#include <string>

#include "problems/elementary.hpp"
#include "problems/function.hpp"
#include "support/random.hpp"

namespace evogauge::problems {
namespace {

using simd::broadcast;
using std::size_t;
using std::numbers::inv_pi;
using Pair = simd::Vec<double, 16>;

// One point z, with reductions over its coordinates.
struct Argument {
    const BasicFunction::Parameters& parameters;
    std::size_t vector_count;
    Doubles* z;

    double dim() const { return static_cast<double>(static_cast<int>(parameters.dim)); }

    // The zero-based index of each coordinate of vector v.
    static Doubles get_indices(size_t v) {
        return simd::make_sequence(static_cast<double>(static_cast<int>(v * simd::width)));
    }

    Doubles get_weights(size_t v) const { return simd::load(&parameters.weights[v * simd::width]); }

    template <class Term, class Combine>
    double fold_terms(Term term, Combine combine) const {
        return simd::fold_in_order(vector_count, [&](size_t v) { return term(z[v], v); }, combine);
    }

    // The sum of term(z[v], v), which must be 0 in the padding lanes.
    template <class Term>
    double sum_terms(Term term) const {
        return fold_terms(term, [](auto a, auto b) { return a + b; });
    }

    // The sum over the first `count` coordinates only.
    template <class Term>
    double sum_first_terms(double count, Term term) const {
        return sum_terms([&](Doubles x, size_t v) {
            const Doubles values = term(x, v);
            return get_indices(v) < count ? values : Doubles{};
        });
    }

    // The sum of term(z_i, z_i+1) for i < count, where the first coordinate follows the last.
    template <class Term>
    double sum_pair_terms(double count, Term term) const {
        return sum_first_terms(count, [&](Doubles x, size_t v) {
            const Doubles next = simd::load(reinterpret_cast<const double*>(z + v) + 1);
            return term(x, get_indices(v) < dim() - 1 ? next : broadcast(z[0][0]));
        });
    }
};

double evaluate_sphere(Argument point) {
    return point.sum_terms([](Doubles z, size_t) { return z * z; });
}

double evaluate_weighted_sphere(Argument point) {
    return point.sum_terms([&](Doubles z, size_t v) { return point.get_weights(v) * (z * z); });
}

double evaluate_max_norm(Argument point) {
    return point.fold_terms([](Doubles z, size_t) { return simd::abs(z); },
                            [](auto a, auto b) { return simd::max(a, b); });
}

// The sum of |z_i|^i, by binary exponentiation.
double evaluate_different_powers(Argument point) {
    return point.sum_terms([](Doubles z, size_t v) {
        const Words exponents = simd::make_sequence<std::uint64_t>(v * simd::width + 1);
        Doubles power = broadcast(1.0);
        Doubles base = simd::abs(z);
        for (std::uint64_t bit = 1; bit <= (v + 1) * simd::width; bit *= 2) {
            power = (exponents & bit) != 0 ? power * base : power;
            base *= base;
        }
        return power;
    });
}

double evaluate_zakharov(Argument point) {
    const double t = 0.5 * point.sum_terms([](Doubles z, size_t v) {
        return (Argument::get_indices(v) + 1.0) * z;
    });
    return evaluate_sphere(point) + t * t * (1 + t * t);
}

Doubles compute_rosenbrock_term(Doubles curvature, Doubles offset) {
    return 100.0 * (curvature * curvature) + offset * offset;
}

// Rosenbrock's term at (u + 1, v + 1).
Doubles compute_shifted_rosenbrock_term(Doubles u, Doubles v) {
    return compute_rosenbrock_term(u * (u + 2.0) - v, u);
}

Doubles compute_griewank_term(Doubles t) {
    return (t * t) * (1.0 / 4000) + 2.0 * compute_sine_squared(t * (inv_pi / 2));
}

double evaluate_rosenbrock(Argument point) {
    return point.sum_pair_terms(point.dim() - 1, [](Doubles u, Doubles v) {
        return compute_shifted_rosenbrock_term(u, v);
    });
}

double evaluate_griewank_rosenbrock(Argument point) {
    return point.sum_pair_terms(point.dim(), [](Doubles u, Doubles v) {
        return compute_griewank_term(compute_shifted_rosenbrock_term(u, v));
    });
}

double evaluate_griewank_rosenbrock_at_one(Argument point) {
    return point.sum_pair_terms(point.dim(), [](Doubles u, Doubles v) {
        return compute_griewank_term(compute_rosenbrock_term(u * u - v, u - 1.0));
    });
}

double evaluate_griewank(Argument point) {
    // With a = 1 - cos, one minus the product of the cosines is a fold of a + b - ab.
    const double cosine_term = point.fold_terms(
        [&](Doubles z, size_t v) { return 2.0 * compute_sine_squared(z * point.get_weights(v)); },
        [](auto a, auto b) { return (a + b) - a * b; });
    return evaluate_sphere(point) * (1.0 / 4000) + cosine_term;
}

double sum_squared_sines(Argument point) {
    return point.sum_terms([](Doubles z, size_t) { return compute_sine_squared(z); });
}

double evaluate_ackley(Argument point) {
    const Pair exponents = {std::sqrt(evaluate_sphere(point) * (0.04 / point.dim())),
                            sum_squared_sines(point) * (2.0 / point.dim())};
    const Pair complements = compute_decay(exponents).complement;
    return 20 * complements[0] + std::numbers::e * complements[1];
}

double evaluate_rastrigin(Argument point) {
    return point.sum_terms(
        [](Doubles z, size_t) { return z * z + 20.0 * compute_sine_squared(z); });
}

// Lunacek's function is the sum of these two, whose arguments are transformed differently.
double evaluate_lunacek_cosines(Argument point) { return 20 * sum_squared_sines(point); }

double evaluate_lunacek_funnels(Argument point) {
    const double depth = 1 - 1 / (2 * std::sqrt(point.dim() + 20) - 8.2);
    const double shift = 2.5 + std::sqrt(5.25 / depth);
    const double second_funnel = point.sum_first_terms(
        point.dim(), [&](Doubles z, size_t) { return (z + shift) * (z + shift); });
    return std::min(evaluate_sphere(point), point.dim() + depth * second_funnel);
}

// W(t) - W(0) is the sum of 2^-k u_k / 2 with u_k = 4 sin^2(3^k pi t), and u_k+1 is
// u_k (3 - u_k)^2. That step can multiply an error by 9, so every seventh term is a new sine.
double evaluate_weierstrass(Argument point) {
    // Separate passes keep the dependency chains short enough to overlap.
    constexpr size_t chain_count = 3;
    constexpr double frequencies[chain_count] = {1, 2187, 4782969};
    Doubles first_terms[simd::count_vectors(max_dim)][chain_count];
    for (size_t v = 0; v < point.vector_count; ++v) {
        const Doubles t = get_fraction(point.z[v]);
        for (size_t chain = 0; chain < chain_count; ++chain) {
            first_terms[v][chain] = 4.0 * compute_sine_squared(t * frequencies[chain]);
        }
    }
    return point.sum_terms([&](Doubles, size_t v) {
        Doubles sums[chain_count], terms[chain_count];
        for (size_t chain = 0; chain < chain_count; ++chain) {
            sums[chain] = terms[chain] = first_terms[v][chain];
        }
        for (int k = 1; k < 7; ++k) {
            for (size_t chain = 0; chain < chain_count; ++chain) {
                const Doubles factor = 3.0 - terms[chain];
                terms[chain] = (terms[chain] * factor) * factor;
                sums[chain] = (sums[chain] + sums[chain]) + terms[chain];
            }
        }
        return sums[0] * 0x1p-7 + (sums[1] * 0x1p-14 + sums[2] * 0x1p-21);
    });
}

double evaluate_schwefel(Argument point) {
    const double penalty_scale = 1e-4 / point.dim();
    return point.sum_first_terms(point.dim(), [&](Doubles z, size_t) {
        const Doubles u = z + 420.9687462275036;
        const Doubles magnitude = simd::abs(u);
        const Doubles excess = simd::max(magnitude - 500.0, Doubles{});
        // Beyond 500 the argument is 500 - fmod(|u|, 500).
        const Doubles quotient = (magnitude * 0.002 + rounding_constant) - rounding_constant;
        const Doubles remainder = 500.0 * quotient - magnitude;
        const Doubles reflected = remainder > 0.0 ? remainder : remainder + 500.0;
        const Doubles m = simd::abs(magnitude > 500.0 ? reflected : magnitude);
        const auto signed_m = Doubles(Words(m) | (Words(u) & sign_bit));
        const Doubles g = signed_m * compute_sine(simd::sqrt(m) * inv_pi);
        return simd::max(418.9828872724338 - g, Doubles{}) + penalty_scale * (excess * excess);
    });
}

// The sum over j = 1 to 32 of e_j, the distance from z to the nearest multiple of 2^-j. The step
// e_j+1 = min(e_j, 2^-(j+1) - e_j) is exact; four chains of it run in parallel.
Doubles sum_dyadic_distances(Doubles z) {
    constexpr size_t chain_count = 4;
    constexpr double spacings[chain_count] = {0x1p-1, 0x1p-9, 0x1p-17, 0x1p-25};
    Doubles sums[chain_count];
    for (size_t chain = 0; chain < chain_count; ++chain) {
        const double constant = rounding_constant * spacings[chain];
        Doubles distance = sums[chain] = simd::abs(z - ((z + constant) - constant));
        for (int step = 1; step < 8; ++step) {
            distance = simd::min(distance, spacings[chain] / (1 << step) - distance);
            sums[chain] += distance;
        }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double evaluate_katsuura(Argument point) {
    // The product of the 1 + a, minus one, is a fold of a + b + ab.
    const double excess = point.fold_terms(
        [](Doubles z, size_t v) {
            const Doubles fraction = simd::min(simd::abs(get_fraction(z)), broadcast(0.5));
            return (Argument::get_indices(v) + 1.0) * sum_dyadic_distances(fraction);
        },
        [](auto a, auto b) { return (a + b) + a * b; });
    const double exponent = point.parameters.exponent * compute_log(1 + excess);
    return compute_decay(Pair{-exponent}).complement[0] * (-10 / (point.dim() * point.dim()));
}

// HappyCat and HGBat are defined in u = z - 1, and expanded here in the sums of z and z^2.
double sum_coordinates(Argument point) {
    return point.sum_terms([](Doubles z, size_t) { return z; });
}

double evaluate_happycat(Argument point) {
    const double squares = evaluate_sphere(point);
    const double radial_term = std::sqrt(std::abs(squares - 2 * sum_coordinates(point)));
    return std::sqrt(radial_term) + squares * (0.5 / point.dim());
}

double evaluate_hgbat(Argument point) {
    const double squares = evaluate_sphere(point);
    const double sum = sum_coordinates(point);
    const double product = (squares - sum) * (squares - 3 * sum + 2 * point.dim());
    return std::sqrt(std::abs(product)) + squares * (0.5 / point.dim());
}

double evaluate_schaffer6(Argument point) {
    return point.sum_pair_terms(point.dim(), [](Doubles u, Doubles v) {
        // The clamp changes no value, and keeps the quotient from being infinity over infinity.
        const Doubles square = simd::min(u * u + v * v, broadcast(1e100));
        const Doubles excess = (0.001 * square) * (2.0 + 0.001 * square);
        return (compute_sine_squared(simd::sqrt(square) * inv_pi) + 0.5 * excess) / (1.0 + excess);
    });
}

double evaluate_schaffer7(Argument point) {
    // Separate passes keep the dependency chains short enough to overlap.
    const double pair_count = point.dim() - 1;
    Doubles squares[simd::count_vectors(max_dim)], logarithms[simd::count_vectors(max_dim)];
    for (size_t v = 0; v < point.vector_count; ++v) {
        const Doubles next = simd::load(reinterpret_cast<const double*>(point.z + v) + 1);
        const Doubles square = point.z[v] * point.z[v] + next * next;
        squares[v] = Argument::get_indices(v) < pair_count ? square : Doubles{};
        logarithms[v] = compute_log<Words>(squares[v]);
    }
    for (size_t v = 0; v < point.vector_count; ++v) {
        point.z[v] = compute_decay(-0.1 * logarithms[v]).value;
    }
    const double sum = point.sum_terms([&](Doubles root, size_t v) {
        return simd::sqrt(simd::sqrt(squares[v])) *
               (1.0 + compute_sine_squared(root * (50 * inv_pi)));
    });
    return (sum / pair_count) * (sum / pair_count);
}

// In terms of d = w - 1.
double evaluate_levy_at(Argument point, double optimum) {
    const double first_term = compute_sine_squared(broadcast((point.z[0][0] - optimum) / 4))[0];
    return first_term + point.sum_first_terms(point.dim(), [&](Doubles z, size_t v) {
        const Doubles d = (z - optimum) * 0.25;
        const auto is_last = Argument::get_indices(v) == point.dim() - 1;
        const Doubles sine_term = compute_sine_squared(is_last ? 2.0 * d : d + inv_pi);
        return (d * d) * (1.0 + (is_last ? sine_term : 10.0 * sine_term));
    });
}

double evaluate_levy(Argument point) { return evaluate_levy_at(point, 0); }

double evaluate_levy_at_one(Argument point) { return evaluate_levy_at(point, 1); }

using Formula = double (*)(Argument);

template <Formula Evaluate>
[[gnu::flatten]] void add_values(const BasicFunction::Parameters& parameters, Tile points,
                                 double* results) {
    specialize_vector_count(parameters.vector_count, [&](size_t vector_count) {
        for (size_t index = 0; index < points.count; ++index) {
            results[index] += Evaluate({parameters, vector_count, points[index]});
        }
    });
}

template <BasicFunction::Kernel AddValues>
void add_noncontinuous_values(const BasicFunction::Parameters& parameters, Tile points,
                              double* results) {
    for (size_t index = 0; index < points.count; ++index) {
        Doubles* z = points[index];
        for (size_t v = 0; v < parameters.vector_count; ++v) z[v] = round_to_halves(z[v], z[v]);
    }
    AddValues(parameters, points, results);
}

struct Entry {
    std::string_view name;
    BasicFunction::Kernel kernel;
    Doubles (*compute_weights)(Doubles indices, double dim) = nullptr;
};

constexpr Entry entries[] = {
    {"ackley", add_values<evaluate_ackley>},
    {"bent_cigar", add_values<evaluate_weighted_sphere>,
     [](Doubles indices, double) { return indices == 0.0 ? broadcast(1.0) : broadcast(1e6); }},
    {"different_powers", add_values<evaluate_different_powers>},
    {"discus", add_values<evaluate_weighted_sphere>,
     [](Doubles indices, double) { return indices == 0.0 ? broadcast(1e6) : broadcast(1.0); }},
    {"elliptic", add_values<evaluate_weighted_sphere>,
     [](Doubles indices, double dim) {
         return 1.0 /
                compute_decay(indices * (6 * std::numbers::ln10 / std::max(dim - 1, 1.0))).value;
     }},
    {"griewank", add_values<evaluate_griewank>,
     [](Doubles indices, double) { return (inv_pi / 2) / simd::sqrt(indices + 1.0); }},
    {"griewank_rosenbrock", add_values<evaluate_griewank_rosenbrock>},
    {"griewank_rosenbrock_at_one", add_values<evaluate_griewank_rosenbrock_at_one>},
    {"happycat", add_values<evaluate_happycat>},
    {"hgbat", add_values<evaluate_hgbat>},
    {"katsuura", add_values<evaluate_katsuura>},
    {"levy", add_values<evaluate_levy>},
    {"levy_at_one", add_values<evaluate_levy_at_one>},
    {"lunacek_cosines", add_values<evaluate_lunacek_cosines>},
    {"lunacek_funnels", add_values<evaluate_lunacek_funnels>},
    {"max_norm", add_values<evaluate_max_norm>},
    {"noncontinuous_rastrigin", add_noncontinuous_values<add_values<evaluate_rastrigin>>},
    {"noncontinuous_schaffer6", add_noncontinuous_values<add_values<evaluate_schaffer6>>},
    {"rastrigin", add_values<evaluate_rastrigin>},
    {"rosenbrock", add_values<evaluate_rosenbrock>},
    {"schaffer6", add_values<evaluate_schaffer6>},
    {"schaffer7", add_values<evaluate_schaffer7>},
    {"schwefel", add_values<evaluate_schwefel>},
    {"sphere", add_values<evaluate_sphere>},
    {"weierstrass", add_values<evaluate_weierstrass>},
    {"zakharov", add_values<evaluate_zakharov>},
};

}  // namespace

BasicFunction::BasicFunction(std::string_view name, size_t dim)
    : parameters_{dim, simd::count_vectors(dim), {}, 0} {
    const Entry* entry = std::ranges::find(entries, name, &Entry::name);
    if (entry == std::end(entries) || dim == 0 || dim > max_dim) {
        throw std::invalid_argument("no basic function " + std::string(name) +
                                    " of this dimension");
    }
    kernel_ = entry->kernel;
    const auto n = static_cast<double>(dim);
    parameters_.exponent = 10 * compute_decay(Pair{1.2 * compute_log(n)}).value[0];
    if (entry->compute_weights == nullptr) return;
    parameters_.weights.resize(vector_count() * simd::width);
    for (size_t v = 0; v < vector_count(); ++v) {
        simd::store(&parameters_.weights[v * simd::width],
                    entry->compute_weights(Argument::get_indices(v), n));
    }
}

}  // namespace evogauge::problems
