// The additive and the multiplicative epsilon of one point for one target.
#pragma once

#include <cstddef>

#include "distance/search.hpp"
#include "support/simd.hpp"

namespace evogauge {

// `compute_epsilon` gives the shift or factor from a value to a target. `solve_for_value` inverts
// it. Rounding is monotone, so a strict comparison with its result is conservative.
struct Additive {
    static constexpr SplitRule split_rule = SplitRule::widest;
    static constexpr bool is_multiplicative = false;
    static auto compute_epsilon(auto value, auto target) { return value - target; }
    static simd::Doubles solve_for_value(simd::Doubles target, double shift) {
        return target + shift;
    }
};

struct Multiplicative {
    static constexpr SplitRule split_rule = SplitRule::cyclic;
    static constexpr bool is_multiplicative = true;
    static simd::Doubles compute_epsilon(simd::Doubles value, double target) {
        return target > 0 ? value / target : target / value;
    }
    static simd::Doubles compute_epsilon(simd::Doubles value, simd::Doubles target) {
        return (target > 0 ? value : target) / (target > 0 ? target : value);
    }
    static simd::Doubles solve_for_value(simd::Doubles target, double factor) {
        return target > 0 ? target * factor : target / factor;
    }
};

template <class Variant>
struct EpsilonMeasure {
    static constexpr BoundLocation bound_location = BoundLocation::low;
    static constexpr bool stops_early = true;

    simd::Doubles start_total(simd::Doubles values, const double* query) const {
        return Variant::compute_epsilon(values, query[0]);
    }
    simd::Doubles update_total(simd::Doubles total, simd::Doubles values, const double* query,
                               std::size_t k) const {
        return simd::max(Variant::compute_epsilon(values, query[k]), total);
    }
};

}  // namespace evogauge
