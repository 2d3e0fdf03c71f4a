// A sum of basic functions of a shifted, scaled and rotated point. It costs O(dim^2) per point.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <stdexcept>
#include <vector>

#include "problems/basic_functions.hpp"
#include "problems/elementary.hpp"
#include "problems/function.hpp"
#include "problems/matrix.hpp"

namespace evogauge::problems {

inline constexpr std::size_t max_tile_size = 16;

// Uninitialised stack memory for a tile of points with up to `MaxDim` padded coordinates.
template <std::size_t MaxDim = max_dim>
class TileBuffer {
public:
    Tile make_tile(std::size_t stride, std::size_t count) {
        return {vectors_, static_cast<std::uint32_t>(stride), static_cast<std::uint32_t>(count)};
    }

private:
    Doubles vectors_[max_tile_size * simd::count_vectors(MaxDim) + 1];
};

class Component {
public:
    explicit Component(const ComponentDefinition& definition)
        : shift_(simd::count_vectors(definition.shift.size())), scale_(definition.input_scale) {
        const std::size_t dim = definition.shift.size();
        load_padded(definition.shift.data(), dim, shift_.data());
        std::size_t column_count = 0;
        for (const auto& [name, block_dim] : definition.blocks) {
            output_stride_ += blocks_.emplace_back(name, block_dim).vector_count();
            column_count += block_dim;
        }
        const std::size_t size = definition.matrix.size();
        const bool is_one_block = blocks_.size() == 1 && column_count == dim;
        const bool is_trigonometric = is_one_block && size == 2 * dim * dim;
        const bool is_valid =
            size == 0 ? is_one_block : size == dim * column_count || is_trigonometric;
        if (!is_valid || output_stride_ > simd::count_vectors(max_output_dim)) {
            throw std::invalid_argument("the sizes of the shift, matrix and blocks do not match");
        }
        if (size != 0) matrix_ = make_matrix(definition.matrix.data(), dim);
        if (is_trigonometric) cosine_matrix_ = make_matrix(&definition.matrix[dim * dim], dim);
    }

    // Adds the value at each point to `results`.
    void add_values(Tile points, double* results) const {
        TileBuffer<max_output_dim> buffer;
        Tile z = buffer.make_tile(output_stride_, points.count);
        transform_points(points, z);
        for (const BasicFunction& block : blocks_) {
            block.add_values(z, results);
            z.data += block.vector_count();
        }
    }

private:
    // Lunacek's function takes two copies of the point.
    static constexpr std::size_t max_output_dim = 2 * round_up(max_dim, 8);

    // Pads the columns so that each block starts a vector.
    Matrix make_matrix(const double* entries, std::size_t row_count) const {
        std::vector<Doubles> rows(row_count * output_stride_);
        for (std::size_t v = 0; v < rows.size();) {
            for (const BasicFunction& block : blocks_) {
                load_padded(entries, block.dim(), &rows[v]);
                entries += block.dim();
                v += block.vector_count();
            }
        }
        return {rows, output_stride_};
    }

    void transform_points(Tile points, Tile z) const {
        if (!cosine_matrix_.empty()) return transform_trigonometric(points, z);
        TileBuffer buffer;
        const Tile offsets = matrix_.empty() ? z : buffer.make_tile(points.stride, points.count);
        const Doubles* shift = shift_.data();
        const double scale = scale_;
        specialize_vector_count(points.stride, [=](auto vector_count) {
            for (std::size_t index = 0; index < points.count; ++index) {
                for (std::size_t v = 0; v < vector_count; ++v) {
                    offsets[index][v] = (points[index][v] - shift[v]) * scale;
                }
            }
        });
        matrix_.multiply_tile(offsets, z);
    }

    // As products of half angles, the differences of sines and cosines do not cancel near the
    // shift.
    [[gnu::noinline]] void transform_trigonometric(Tile points, Tile z) const {
        constexpr double to_half_angle = std::numbers::inv_pi / 2;
        TileBuffer<> sine_buffer, cosine_buffer;
        const Tile sines = sine_buffer.make_tile(points.stride, points.count);
        const Tile cosines = cosine_buffer.make_tile(points.stride, points.count);
        for (std::size_t index = 0; index < points.count; ++index) {
            for (std::size_t v = 0; v < points.stride; ++v) {
                const Doubles x = points[index][v];
                const Doubles chord = 2.0 * compute_sine((x - shift_[v]) * to_half_angle);
                const Doubles middle = (x + shift_[v]) * to_half_angle;
                sines[index][v] = chord * compute_sine(middle + 0.5);
                cosines[index][v] = -chord * compute_sine(middle);
            }
        }
        matrix_.multiply_tile(sines, z);
        const Tile cosine_products = sines;
        cosine_matrix_.multiply_tile(cosines, cosine_products);
        for (std::size_t v = 0; v < std::size_t{z.count} * z.stride; ++v)
            z.data[v] += cosine_products.data[v];
    }

    std::vector<Doubles> shift_;
    double scale_;
    std::vector<BasicFunction> blocks_;
    std::size_t output_stride_ = 0;
    Matrix matrix_;
    Matrix cosine_matrix_;
};

}  // namespace evogauge::problems
