// Jaszkiewicz's QHV-II (2018) for at most 64 points, so that a set of points is one bit mask.
//
// For each axis and point, a table holds the set of points above it. A box is split on a pivot into
// the pivot's box and one disjoint child for each axis on which the pivot is short. The pivot
// minimizes the sum of the sixth powers of the children's sizes. If that sum is too large, one
// point is removed as in WFG (While, Bradstreet and Barone 2012) instead. Small sets are finished
// by `LeafSolver`. A pass over the table handles one point per
// vector lane, so a set of at most 32 points gets a new table of 32-bit masks.
#include "hypervolume/qhv_bitmask.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "hypervolume/inclusion_exclusion.hpp"
#include "hypervolume/leaf_solver.hpp"
#include "support/simd_bits.hpp"

namespace evogauge::hypervolume {
namespace {

using simd::Doubles;
using simd::find_lowest_bit;
using Keys = simd::Vec<std::int32_t>;
constexpr std::size_t double_lanes = simd::lanes<double>;
constexpr std::int32_t max_key = std::numeric_limits<std::int32_t>::max();

// A key is a nonnegative float whose low bits are replaced by the index of a point or an axis.
constexpr std::int32_t key_index_mask = 63;

// The state that the solvers of both mask widths share.
struct SolverContext {
    SolverContext(const RankedFront& front, Worker& worker)
        : dim(front.dim), leaf_solver(front, worker), worker(worker) {}

    MutableBox box;
    std::size_t dim;
    std::size_t max_unfiltered_size = 0;  // up to this size the dominance filter does not pay off
    bool has_ties = false;                // between short coordinates
    LeafSolver leaf_solver;
    Worker& worker;
};

template <class Mask>
class MaskSolver {
public:
    explicit MaskSolver(SolverContext& context)
        : context_(context), box_(context.box), dim_(context.dim) {}

    double solve_front(const RankedFront& front, bool is_sliced) {
        allocate_rows(front.size);
        write_values(front, rows_.values, rows_.width, box_.low, box_.high);
        std::fill_n(box_.high_ranks, rows_.width, 0);
        std::fill_n(rows_.ranks, front.size * rows_.width, 0);
        for (std::size_t j = 0; j < dim_; ++j) {
            box_.high_ranks[j] = front.axes[j].high;
            std::copy_n(front.get_column(j), capacity, get_column(j));
        }
        build_table();
        write_local_ranks();
        context_.has_ties = detect_ties();
        if (!context_.has_ties && dim_ >= 8)
            context_.max_unfiltered_size = std::min<std::size_t>(dim_ + 8, 28);
        auto active = static_cast<Mask>(make_prefix_mask(size_));
        if (!is_sliced) return front.is_filtered ? solve_box(active) : filter_and_solve(active);
        double volume = 0;
        for (std::size_t i = 0; i < size_; ++i) {
            active ^= Mask{1} << i;
            volume += compute_contribution(i, active);
        }
        return volume;
    }

    // Solves the `selected` rows of a solver with wider masks, which has filtered them.
    double solve_rows(const PointRows& source, std::uint64_t selected) {
        allocate_rows(std::popcount(selected));
        std::fill_n(get_column(0), dim_ * capacity, 0);
        for (std::size_t i = 0; selected != 0; ++i, selected &= selected - 1) {
            const std::size_t point = find_lowest_bit(selected);
            const Rank* ranks = source.get_ranks(point);
            for (std::size_t j = 0; j < dim_; j += double_lanes) {
                simd::store(rows_.values + i * rows_.width + j,
                            simd::load(source.get_values(point) + j));
            }
            for (std::size_t j = 0; j < rows_.width; j += axis_block_size) {
                std::memcpy(rows_.ranks + i * rows_.width + j, ranks + j,
                            axis_block_size * sizeof(Rank));
            }
            for (std::size_t j = 0; j < dim_; ++j) get_column(j)[i] = ranks[j];
        }
        build_table();
        return divide_box(static_cast<Mask>(make_prefix_mask(size_)));
    }

private:
    template <class>
    friend class MaskSolver;

    using Masks = simd::Vec<Mask>;
    static constexpr std::size_t capacity = 8 * sizeof(Mask);
    static constexpr std::size_t lanes = simd::lanes<Mask>;
    // A pass over the table keeps the accumulators of this many vectors in registers.
    static constexpr std::size_t group_vectors = std::min<std::size_t>(4, capacity / lanes);
    static constexpr std::size_t group_size = group_vectors * lanes;

    static Masks get_point_bits(std::size_t first) {
        static constexpr auto bits = [] {
            std::array<Mask, capacity> table{};
            for (std::size_t i = 0; i < capacity; ++i) table[i] = Mask{1} << i;
            return table;
        }();
        return simd::load(bits.data() + first);
    }

    // All bits of lane i are set if point `first` + i is in `points`.
    static Masks test_members(Mask points, std::size_t first) {
        const Masks bits = get_point_bits(first);
        return Masks((bits & points) == bits);
    }

    Rank* get_column(std::size_t axis) { return ranks_.data() + axis * capacity; }
    const Mask* get_points_above(std::size_t axis) const { return table_.data() + axis * capacity; }

    Mask find_points_below(std::size_t axis, Rank rank) {
        return static_cast<Mask>(
            ~get_mask_above<capacity>(get_column(axis), static_cast<Rank>(rank - 1)));
    }

    void allocate_rows(std::size_t size) {
        size_ = size;
        if (!table_.empty()) return;
        const std::size_t width = get_row_width(dim_);
        table_.resize(dim_ * capacity);
        values_.resize(width * capacity);
        ranks_.resize((dim_ + width) * capacity);
        rows_ = {dim_, width, values_.data(), get_column(dim_)};
    }

    void build_table() {
        for (std::size_t j = 0; j < dim_; ++j) {
            Rank column[capacity];  // a local copy stays in registers
            std::copy_n(get_column(j), capacity, column);
            Mask* points_above = table_.data() + j * capacity;
            std::fill_n(points_above, capacity, 0);
            for (std::size_t i = 0, size = size_; i < size; ++i) {
                points_above[i] =
                    static_cast<Mask>(get_mask_above<capacity>(column, get_column(j)[i]));
            }
            short_points_[j] = find_points_below(j, box_.high_ranks[j]);
        }
    }

    // Replaces the ranks of the parent front by the small ones that `PointRows` needs.
    void write_local_ranks() {
        const auto to_rank = [](int above_count) {
            return static_cast<Rank>((int{max_mask_points} - above_count) * local_rank_step);
        };
        for (std::size_t j = 0; j < dim_; ++j) {
            const Mask* above = get_points_above(j);
            Rank* column = get_column(j);
            Rank* ranks = rows_.ranks + j;
            for (std::size_t i = 0, size = size_, width = rows_.width; i < size; ++i)
                ranks[i * width] = column[i] = to_rank(std::popcount(above[i]));
            box_.high_ranks[j] = to_rank(static_cast<Mask>(~short_points_[j]) != 0 ? 0 : -1);
        }
    }

    bool detect_ties() const {
        std::size_t untied_pairs = 0;
        Masks ordered_pairs{};
        for (std::size_t j = 0; j < dim_; ++j) {
            for (std::size_t i = 0; i < size_; i += lanes)
                ordered_pairs += simd::popcount(simd::load(get_points_above(j) + i));
            const std::size_t top_count = std::popcount(static_cast<Mask>(~short_points_[j]));
            untied_pairs += (size_ * (size_ - 1) - top_count * (top_count - 1)) / 2;
        }
        return simd::reduce_sum(ordered_pairs) != untied_pairs;
    }

    std::size_t count_short_coordinates(Mask active) const {
        Masks counts{};
        for (std::size_t j = 0; j < dim_; j += lanes)
            counts += simd::popcount(simd::load(short_points_ + j) & active);
        return simd::reduce_sum(counts);
    }

    double compute_point_volume(std::size_t point) const {
        const double* row = rows_.get_values(point);
        Doubles product = simd::broadcast(1.0);
        for (std::size_t j = 0; j < dim_; j += double_lanes) {
            product *= simd::min(simd::load(row + j), simd::load(box_.high + j)) -
                       simd::load(box_.low + j);
        }
        return simd::reduce(product, [](auto a, auto b) { return a * b; });
    }

    std::uint64_t find_short_axes(std::size_t point) const {
        const double* row = rows_.get_values(point);
        std::uint64_t axes = 0;
        for (std::size_t j = 0; j < dim_; j += double_lanes) {
            axes |= simd::get_less_mask(simd::load(row + j), simd::load(box_.high + j)) << j;
        }
        return axes;
    }

    // What `lower_upper_bound` has overwritten.
    struct UpperBound {
        double value;
        Mask short_points;
        Rank rank;
    };

    UpperBound lower_upper_bound(std::size_t axis, std::size_t point) {
        const Rank rank = rows_.get_ranks(point)[axis];
        return {std::exchange(box_.high[axis], rows_.get_values(point)[axis]),
                std::exchange(short_points_[axis], find_points_below(axis, rank)),
                std::exchange(box_.high_ranks[axis], rank)};
    }

    void restore_upper_bound(std::size_t axis, const UpperBound& bound) {
        box_.high[axis] = bound.value;
        short_points_[axis] = bound.short_points;
        box_.high_ranks[axis] = bound.rank;
    }

    // A point dominates all others but those above it on one of its short axes. With
    // `lower_indices_only` it spares the higher indices too, so that one of equal points remains.
    Mask remove_dominated(Mask active, bool lower_indices_only) const {
        Masks dominated{};
        for (std::size_t first = 0; first < size_; first += group_size) {
            Masks undominated_mask[group_vectors];
            for (std::size_t v = 0; v < group_vectors; ++v) {
                const Masks bits = get_point_bits(first + v * lanes);
                undominated_mask[v] = lower_indices_only ? -bits : bits;
            }
            for (std::size_t j = 0; j < dim_; ++j) {
                for (std::size_t v = 0; v < group_vectors; ++v) {
                    const std::size_t i = first + v * lanes;
                    undominated_mask[v] |=
                        test_members(short_points_[j], i) & simd::load(get_points_above(j) + i);
                }
            }
            for (std::size_t v = 0; v < group_vectors; ++v)
                dominated |= test_members(active, first + v * lanes) & ~undominated_mask[v];
        }
        return active & ~simd::reduce(dominated, [](auto a, auto b) { return a | b; });
    }

    // As `solve_box`, after an upper bound has been lowered.
    double filter_and_solve(Mask active) {
        Mask short_once = 0;
        Mask short_twice = 0;
        for (std::size_t j = 0; j < dim_; ++j) {
            short_twice |= short_once & short_points_[j];
            short_once |= short_points_[j];
        }
        if ((active & ~short_once) != 0)
            return compute_point_volume(find_lowest_bit(active & ~short_once));
        if (context_.has_ties) active = remove_dominated(active, true);
        active = remove_dominated(active, false);
        return cut_slabs_and_solve(active & short_twice, active & ~short_twice);
    }

    // Each of `slabs` is short on one axis only, so it raises the lower bound of that axis.
    double cut_slabs_and_solve(Mask active, Mask slabs) {
        if (slabs == 0) return solve_box(active);
        const std::size_t slab = find_lowest_bit(slabs);
        const std::size_t axis = find_lowest_bit(find_short_axes(slab));
        double volume = compute_point_volume(slab);
        const double low = std::exchange(box_.low[axis], rows_.get_values(slab)[axis]);
        volume += cut_slabs_and_solve(active, slabs & (slabs - 1));
        box_.low[axis] = low;
        return volume;
    }

    // The volume that the `active` points cover. All exceed the lower corner of the box.
    double solve_box(Mask active) {
        const std::size_t size = std::popcount(active);
        if (size == 0) return 0;
        if (double volume = 0;
            size <= max_elimination_points &&
            context_.leaf_solver.try_solve(
                rows_, active, box_, [&] { return count_short_coordinates(active); }, volume))
            return volume;
        if constexpr (capacity > 32) {
            if (size <= 32 && size > max_elimination_points)
                return narrow_solver_.solve_rows(rows_, active);
        }
        return divide_box(active);
    }

    // The minimum over the `active` points of the sum over their short axes of
    // get_term(points above), which is a vector of floats. The result is a key.
    template <class Term>
    std::int32_t find_minimum_sum(Mask active, float initial_sum, Term get_term) const {
        Keys minima = simd::broadcast(max_key);
        for (std::size_t first = 0; first < size_; first += group_size) {
            simd::Floats sums[group_vectors];
            for (auto& sum : sums) sum = simd::broadcast(initial_sum);
            for (std::size_t j = 0; j < dim_; ++j) {
                for (std::size_t v = 0; v < group_vectors; ++v) {
                    const std::size_t i = first + v * lanes;
                    sums[v] = get_term(sums[v], j, test_members(short_points_[j], i),
                                       simd::load(get_points_above(j) + i) & active);
                }
            }
            for (std::size_t v = 0; v < group_vectors; ++v) {
                const std::size_t i = first + v * lanes;
                const Masks keys = (Masks(sums[v]) & ~Mask{key_index_mask}) |
                                   (simd::iota<Mask>() + static_cast<Mask>(i));
                // The upper half of a 64-bit lane holds no key.
                const Masks is_unused = ~(test_members(active, i) & Mask{0xFFFFFFFF});
                minima = simd::min(minima, Keys(keys | is_unused) & max_key);
            }
        }
        return simd::reduce_min(minima);
    }

    static simd::Floats count_points(Masks points) {
        return __builtin_convertvector(Keys(simd::popcount(points)), simd::Floats);
    }

    double divide_box(Mask active) {
        context_.worker.poll_cancellation(dim_ * dim_ * 4);
        const std::int32_t key =
            find_minimum_sum(active, 1, [](auto sum, std::size_t, Masks is_short, Masks above) {
                const auto size = count_points(is_short & above);
                const auto cube = size * size * size;
                return simd::multiply_add(cube, cube, sum);
            });
        const auto size = static_cast<float>(std::popcount(active));
        const float cube = size * size * size;
        if (std::bit_cast<float>(key) > get_max_split_cost(std::popcount(active)) * cube * cube)
            return remove_point(active);
        return split_box(active, key & key_index_mask);
    }

    double split_box(Mask active, std::size_t pivot) {
        // Smith's rule: ascending cost of a child per short coordinate that lowering its axis
        // removes from the later children.
        constexpr std::size_t key_lanes = simd::lanes<std::int32_t>;
        std::int32_t keys[max_mask_objectives + key_lanes];
        std::size_t child_count = 0;
        const std::uint64_t short_axes = find_short_axes(pivot);
        for (std::uint64_t axes = short_axes; axes != 0; axes &= axes - 1) {
            const int axis = find_lowest_bit(axes);
            const Mask above = get_points_above(axis)[pivot] & active;
            const int size = std::popcount(above);
            const float ratio =
                static_cast<float>(size * size * size) /
                (static_cast<float>(std::popcount(above & short_points_[axis])) + 0.1F);
            keys[child_count++] = (std::bit_cast<std::int32_t>(ratio) & ~key_index_mask) | axis;
        }
        simd::store(keys + child_count, simd::broadcast(max_key));

        double volume = compute_point_volume(pivot);
        UpperBound bounds[max_mask_objectives];
        std::int32_t key = -1;
        for (std::size_t child = 0; child < child_count; ++child) {
            Keys next_keys = simd::broadcast(max_key);
            for (std::size_t i = 0; i < child_count; i += key_lanes) {
                const Keys candidates = simd::load(keys + i);
                next_keys = simd::min(next_keys, candidates > key ? candidates : next_keys);
            }
            key = simd::reduce_min(next_keys);
            const std::size_t axis = key & key_index_mask;
            const Mask above = get_points_above(axis)[pivot] & active;
            const double low = std::exchange(box_.low[axis], rows_.get_values(pivot)[axis]);
            const bool skips_filter =
                child == 0 ||
                static_cast<std::size_t>(std::popcount(above)) <= context_.max_unfiltered_size;
            volume += skips_filter ? solve_box(above) : filter_and_solve(above);
            box_.low[axis] = low;
            bounds[axis] = lower_upper_bound(axis, pivot);
        }
        restore_upper_bounds(short_axes, bounds);
        return volume;
    }

    void restore_upper_bounds(std::uint64_t axes, const UpperBound* bounds) {
        for (; axes != 0; axes &= axes - 1)
            restore_upper_bound(find_lowest_bit(axes), bounds[find_lowest_bit(axes)]);
    }

    // Adds the exclusive contribution of one point to the volume of the others. It is the point in
    // whose box the others have the fewest short coordinates.
    double remove_point(Mask active) {
        constexpr float max_short_count = max_mask_points * max_mask_objectives;
        const std::size_t point =
            key_index_mask &
            find_minimum_sum(active, max_short_count,
                             [&](auto sum, std::size_t axis, Masks is_short, Masks above) {
                                 return sum - count_points(is_short & above & short_points_[axis]) -
                                        count_points(is_short & 1);
                             });
        active ^= Mask{1} << point;
        const double contribution = compute_contribution(point, active);
        return contribution + solve_box(active);
    }

    // The volume that `point` covers and `others` do not.
    double compute_contribution(std::size_t point, Mask others) {
        const std::uint64_t short_axes = find_short_axes(point);
        double contribution = compute_point_volume(point);
        UpperBound bounds[max_mask_objectives];
        for (std::uint64_t axes = short_axes; axes != 0; axes &= axes - 1) {
            bounds[find_lowest_bit(axes)] = lower_upper_bound(find_lowest_bit(axes), point);
        }
        contribution -= filter_and_solve(others);
        restore_upper_bounds(short_axes, bounds);
        return contribution;
    }

    struct NoSolver {
        explicit NoSolver(SolverContext&) {}
    };

    SolverContext& context_;
    MutableBox& box_;
    std::size_t dim_;
    std::size_t size_ = 0;
    PointRows rows_{};
    Buffer<Mask> table_;     // by axis and point: the points above it
    Buffer<double> values_;  // the storage of `rows_.values`
    Buffer<Rank> ranks_;     // the columns, and then the storage of `rows_.ranks`
    Mask short_points_[max_mask_objectives] = {};  // by axis; may include inactive points
    std::conditional_t<(capacity > 32), MaskSolver<std::uint32_t>, NoSolver> narrow_solver_{
        context_};
};

}  // namespace

double compute_bitmask_volume(const RankedFront& front, Worker& worker, bool is_sliced) {
    if (front.size <= get_max_plain_size(front.dim)) return compute_plain_volume(front, worker);
    SolverContext context(front, worker);
    return front.size > 32 ? MaskSolver<std::uint64_t>(context).solve_front(front, is_sliced)
                           : MaskSolver<std::uint32_t>(context).solve_front(front, is_sliced);
}

}  // namespace evogauge::hypervolume
