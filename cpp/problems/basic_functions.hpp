// The basic functions of the CEC 2005, 2014, 2017 and 2022 suites, selected by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "support/buffer.hpp"
#include "support/reproducible_simd.hpp"

namespace evogauge::problems {

// Points with their coordinates across the lanes. Lanes after the last coordinate hold 0, and the
// vector after the last point must be readable.
struct Tile {
    simd::Doubles* data;
    // 32-bit fields let a Tile be passed in two registers.
    std::uint32_t stride;  // In vectors.
    std::uint32_t count;

    simd::Doubles* operator[](std::size_t point) const { return data + point * stride; }
};

// Calls body(vector_count), with a compile-time constant for the suites' dimensions 2 and 10, where
// loop overhead is a large part of the time.
template <class Body>
[[gnu::always_inline]] inline void specialize_vector_count(std::size_t vector_count, Body body) {
    constexpr std::integral_constant<std::size_t, simd::count_vectors(2)> count_for_2;
    constexpr std::integral_constant<std::size_t, simd::count_vectors(10)> count_for_10;
    if (vector_count == count_for_10) return body(count_for_10);
    if (vector_count == count_for_2) return body(count_for_2);
    body(vector_count);
}

// A basic function in a fixed number of variables.
class BasicFunction {
public:
    // The constants of one instance.
    struct Parameters {
        std::size_t dim;
        std::size_t vector_count;
        Buffer<double> weights;  // One per lane, for the functions that have them.
        double exponent;         // Of Katsuura's product.
    };
    using Kernel = void (*)(const Parameters&, Tile, double*);

    // Throws std::invalid_argument if `name` is unknown or `dim` is not from 1 to max_dim.
    BasicFunction(std::string_view name, std::size_t dim);

    std::size_t dim() const { return parameters_.dim; }
    std::size_t vector_count() const { return parameters_.vector_count; }

    // Adds the value at each point to `results`. It may overwrite `points`.
    void add_values(Tile points, double* results) const { kernel_(parameters_, points, results); }

private:
    Parameters parameters_;
    Kernel kernel_;
};

}  // namespace evogauge::problems
