// Non-dominated sorting. In lexicographic order, a point's rank is one more than the maximum rank
// of its dominators, which all precede it. Two and three objectives use a binary search over the
// layers (Jensen, 2003), in O(n log n) and O(n log^2 n). With more, the order already accounts for
// the first objective, so the tree stores the negated rank in that column, and the search prunes
// boxes whose ranks cannot raise the query's. The cost is not proportional to the layer count.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "distance/dominator_measure.hpp"
#include "dominance/distinct.hpp"
#include "dominance/dominance.hpp"
#include "dominance/staircase.hpp"

namespace evogauge {
namespace {

using simd::Doubles;
using Ranks = Buffer<std::uint32_t>;

constexpr std::size_t lanes = simd::lanes<double>;
constexpr std::size_t chunk_size = 256;

// Also handles one objective, which is then both the first and the last. A batch of rows searches
// the layers together, which overlaps the latencies. The batch's own rows may raise the results.
Ranks compute_ranks_2d(Points sorted, Worker& worker) {
    constexpr std::size_t batch_size = 8;
    Ranks ranks(sorted.size);
    // Ascending with the rank, and followed by NaN, which ends a scan.
    Buffer<double> layer_minima(sorted.size + 1);
    layer_minima[0] = NAN;
    std::size_t layer_count = 0;
    for (std::size_t first = 0; first < sorted.size; first += batch_size) {
        worker.poll_cancellation(10 * batch_size);
        double values[batch_size];
        std::size_t min_ranks[batch_size] = {};
        for (std::size_t i = 0; i < batch_size; ++i)
            values[i] = sorted[std::min(first + i, sorted.size - 1)][sorted.dim - 1];
        for (std::size_t size = layer_count + 1; size > 1; size -= size / 2) {
            for (std::size_t i = 0; i < batch_size; ++i) {
                const std::size_t middle = min_ranks[i] + size / 2;
                min_ranks[i] = layer_minima[middle - 1] <= values[i] ? middle : min_ranks[i];
            }
        }
        for (std::size_t i = 0; i < std::min(batch_size, sorted.size - first); ++i) {
            std::size_t rank = min_ranks[i];
            while (layer_minima[rank] <= values[i]) ++rank;
            if (rank == layer_count) layer_minima[++layer_count] = NAN;
            layer_minima[rank] = values[i];
            ranks[first + i] = rank;
        }
    }
    return ranks;
}

// Each layer keeps the staircase of its points so far in the last two objectives. A batch of rows
// searches the layers together. That gives lower bounds, which the batch's own rows may raise.
Ranks compute_ranks_3d(Points sorted, Worker& worker) {
    constexpr std::size_t batch_size = Staircase::batch_size;
    Ranks ranks(sorted.size);
    std::vector<Staircase> layers;
    for (std::size_t first = 0; first < sorted.size; first += batch_size) {
        worker.poll_cancellation(100 * batch_size);
        Staircase::Batch<double> ys, zs;
        for (std::size_t i = 0; i < batch_size; ++i) {
            const double* point = sorted[std::min(first + i, sorted.size - 1)];
            ys[i] = point[1];
            zs[i] = point[2];
        }
        Staircase::Batch<std::size_t> min_ranks{};
        for (std::size_t size = layers.size() + 1; size > 1; size -= size / 2) {
            Staircase::Batch<const Staircase*> probed_layers;
            for (std::size_t i = 0; i < batch_size; ++i)
                probed_layers[i] = &layers[min_ranks[i] + size / 2 - 1];
            const auto is_covered = Staircase::test_covered(probed_layers, ys, zs);
            for (std::size_t i = 0; i < batch_size; ++i) min_ranks[i] += is_covered[i] * (size / 2);
        }
        for (std::size_t i = 0; i < std::min(batch_size, sorted.size - first); ++i) {
            std::size_t rank = min_ranks[i];
            for (;; ++rank) {
                if (rank == layers.size()) layers.emplace_back();
                if (layers[rank].insert_step({ys[i], zs[i], 0})) break;
            }
            ranks[first + i] = rank;
        }
    }
    return ranks;
}

// Propagates the rank of each point of `chunk` to the later points that it dominates.
// `negated_ranks` initially holds the ranks implied by earlier chunks. It and `columns` are padded
// to whole vectors.
void propagate_ranks(Points chunk, double* negated_ranks, double* columns) {
    const std::size_t width = round_up(chunk.size, lanes);
    for (std::size_t k = 1; k < chunk.dim; ++k) {
        for (std::size_t row = 0; row < width; ++row) {
            columns[k * width + row] = chunk[std::min(row, chunk.size - 1)][k];
        }
    }
    // A vector of points at a time, so that its ranks stay in a register.
    for (std::size_t first = 0; first < width; first += lanes) {
        const auto compute_implied_ranks = [&](std::size_t row, double negated_rank) {
            Doubles total = simd::broadcast(negated_rank - 1);
            for (std::size_t k = 1; k < chunk.dim; ++k) {
                const Doubles values = simd::load(columns + k * width + first);
                total = values >= chunk[row][k] ? total : Doubles{};
            }
            return total;
        };
        Doubles minima = simd::load(negated_ranks + first);
        for (std::size_t row = 0; row < first; ++row) {
            minima = simd::min(minima, compute_implied_ranks(row, negated_ranks[row]));
        }
        for (std::size_t row = first; row < std::min(first + lanes, chunk.size); ++row) {
            negated_ranks[row] = minima[row - first];
            minima = simd::min(minima, compute_implied_ranks(row, negated_ranks[row]));
        }
    }
}

// Builds the tree, with infinity in the rank column.
KdTree build_unranked_tree(Points sorted, Worker& worker) {
    Buffer<double> values(sorted.data, sorted.data + sorted.size * sorted.dim);
    for (std::size_t row = 0; row < sorted.size; ++row) values[row * sorted.dim] = infinity;
    return {{values.data(), sorted.size, sorted.dim}, sorted.size, SplitRule::cyclic, worker};
}

Ranks compute_ranks_by_tree(Points sorted, Worker& worker) {
    Buffer<double> negated_ranks(round_up(sorted.size, lanes), 0.0);
    Buffer<double> columns(std::min(negated_ranks.size(), chunk_size) * sorted.dim);
    if (sorted.size <= chunk_size) {
        propagate_ranks(sorted, negated_ranks.data(), columns.data());
    } else {
        KdTree tree = build_unranked_tree(sorted, worker);
        const auto slots = tree.compute_row_slots();
        BatchSearch batch_search(tree, sorted, DominatorKeyMeasure{}, nullptr,
                                 negated_ranks.data());
        Buffer<std::uint32_t> chunk;
        for (std::size_t first = 0; first < sorted.size; first += chunk_size) {
            chunk.resize(std::min(chunk_size, sorted.size - first));
            std::iota(chunk.begin(), chunk.end(), first);
            if (first > 0) batch_search.run_batch(chunk, -infinity, worker);
            propagate_ranks({sorted[first], chunk.size(), sorted.dim}, &negated_ranks[first],
                            columns.data());
            for (const std::size_t row : chunk)
                tree.decrease_value(slots[row], 0, negated_ranks[row] - 1);
            worker.add_progress(0.5 * static_cast<double>(chunk.size()) /
                                static_cast<double>(sorted.size));
        }
    }
    Ranks ranks(sorted.size);
    for (std::size_t row = 0; row < sorted.size; ++row) ranks[row] = -negated_ranks[row];
    return ranks;
}

}  // namespace

Buffer<std::int64_t> compute_pareto_ranks(Points points, Worker& worker) {
    // The first layer is often most of the set, and the filter finds it faster, in parallel.
    const bool removes_first_layer = points.dim > 2 && points.size > chunk_size;
    const auto first_layer = removes_first_layer
                                 ? find_nondominated(points, Duplicates::keep_all, worker, 0.5)
                                 : RowMask();
    const DistinctRows distinct(points, first_layer, worker);
    const Points sorted = distinct.points();
    Buffer<std::int64_t> ranks(points.size, 0);
    if (sorted.size == 0) return ranks;
    const Ranks sorted_ranks = points.dim <= 2 ? compute_ranks_2d(sorted, worker)
                               : points.dim == 3 && sorted.size > chunk_size
                                   ? compute_ranks_3d(sorted, worker)
                                   : compute_ranks_by_tree(sorted, worker);
    distinct.for_each_row(Duplicates::keep_all, worker,
                          [&](std::size_t row, std::size_t position, bool) {
                              ranks[row] = sorted_ranks[position] + removes_first_layer;
                          });
    return ranks;
}

}  // namespace evogauge
