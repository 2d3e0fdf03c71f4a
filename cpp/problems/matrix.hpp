// Products of row vectors with a constant matrix. The outputs lie across the lanes, so each is
// summed in the same order on every SIMD level.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "problems/basic_functions.hpp"

namespace evogauge::problems {

using simd::Doubles;

// Loads `count` values, which fit one vector, padded with 0.
inline Doubles load_partial(const double* values, std::size_t count) {
    return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
        return Doubles{(Lane < count ? values[Lane] : 0.0)...};
    }(std::make_index_sequence<simd::width>());
}

// Copies `count` values into whole vectors, padded with 0.
inline void load_padded(const double* values, std::size_t count, Doubles* vectors) {
    for (; count >= simd::width; count -= simd::width, values += simd::width) {
        *vectors++ = simd::load(values);
    }
    if (count > 0) *vectors = load_partial(values, count);
}

inline double get_coordinate(const Doubles* vectors, std::size_t index) {
    return reinterpret_cast<const double*>(vectors)[index];
}

// Stored as panels of columns. The sums of a panel stay in registers, and the panel stays in the
// L1 cache while a tile is multiplied.
class Matrix {
public:
    Matrix() = default;

    // `rows` is row-major, with `vector_count` vectors per row.
    Matrix(std::span<const Doubles> rows, std::size_t vector_count)
        : row_count_(rows.size() / vector_count) {
        constexpr auto kernels = []<std::size_t... Index>(std::index_sequence<Index...>) {
            return std::array<Kernel, max_panel_width>{multiply_panel<Index + 1>...};
        }(std::make_index_sequence<max_panel_width>());
        const std::size_t panel_count = (vector_count + max_panel_width - 1) / max_panel_width;
        for (std::size_t panel = 0; panel < panel_count; ++panel) {
            const std::size_t first = vector_count * panel / panel_count;
            const std::size_t width = vector_count * (panel + 1) / panel_count - first;
            panels_.push_back({kernels[width - 1], first});
            for (std::size_t row = 0; row < row_count_; ++row) {
                for (const Doubles& entry : rows.subspan(row * vector_count + first, width)) {
                    entries_.push_back(entry);
                }
            }
        }
    }

    bool empty() const { return panels_.empty(); }

    void multiply_tile(Tile points, Tile products) const {
        for (const auto& [kernel, first] : panels_) {
            kernel(points, &entries_[first * row_count_], row_count_,
                   {products.data + first, products.stride, products.count});
        }
    }

private:
    static constexpr std::size_t max_panel_width = 9;
    using Kernel = void (*)(Tile, const Doubles*, std::size_t, Tile);

    struct Panel {
        Kernel kernel;
        std::size_t first_vector;
    };

    template <std::size_t Width, std::size_t PointCount>
    [[gnu::always_inline]] static void multiply_points(Tile points, std::size_t first_point,
                                                       const Doubles* panel, std::size_t row_count,
                                                       Tile products) {
        Doubles sums[PointCount][Width];
        for (std::size_t point = 0; point < PointCount; ++point) {
            const double factor = get_coordinate(points[first_point + point], 0);
            for (std::size_t v = 0; v < Width; ++v) sums[point][v] = factor * panel[v];
        }
        for (std::size_t row = 1; row < row_count; ++row) {
            panel += Width;
            for (std::size_t point = 0; point < PointCount; ++point) {
                const double factor = get_coordinate(points[first_point + point], row);
                for (std::size_t v = 0; v < Width; ++v) sums[point][v] += factor * panel[v];
            }
        }
        for (std::size_t point = 0; point < PointCount; ++point) {
            for (std::size_t v = 0; v < Width; ++v)
                products[first_point + point][v] = sums[point][v];
        }
    }

    template <std::size_t Width>
    static void multiply_panel(Tile points, const Doubles* panel, std::size_t row_count,
                               Tile products) {
        std::size_t point = 0;
        // A narrow panel has too few independent sums to hide the latency of an addition.
        if constexpr (Width <= 5) {
            for (; point + 2 <= points.count; point += 2) {
                multiply_points<Width, 2>(points, point, panel, row_count, products);
            }
        }
        for (; point < points.count; ++point) {
            multiply_points<Width, 1>(points, point, panel, row_count, products);
        }
    }

    std::size_t row_count_ = 0;
    std::vector<Panel> panels_;
    std::vector<Doubles> entries_;
};

}  // namespace evogauge::problems
