#pragma once

#include <cstddef>

#include "distance/search.hpp"

namespace evogauge {

// A point's first value, its key, if it weakly dominates the query in the other objectives.
struct DominatorKeyMeasure {
    using Doubles = simd::Doubles;
    static constexpr BoundLocation bound_location = BoundLocation::low;
    static constexpr bool stops_early = false;

    Doubles start_total(Doubles values, const double*) const { return values; }
    Doubles update_total(Doubles total, Doubles values, const double* query, std::size_t k) const {
        return values <= query[k] ? total : simd::broadcast(infinity);
    }
};

}  // namespace evogauge
