// The inner loops of the box decomposition. One closes a batch of corners, and another creates
// their children, so that neither has a data-dependent branch.
#include "hypervolume/corner_sweep.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "hypervolume/scaled_array.hpp"
#include "support/pin_register.hpp"

namespace evogauge::hypervolume {
namespace {

// A corner in general registers. Extracting its lanes there relieves the load ports.
class CornerWords {
public:
    [[gnu::always_inline]] explicit CornerWords(const Corner& corner)
        : words_{pin_register(simd::load_lane<std::uint64_t>(corner, 0)),
                 pin_register(simd::load_lane<std::uint64_t>(corner, 1))} {}

    template <std::size_t Scale>
    [[gnu::always_inline]] std::size_t get_scaled_row(std::size_t lane) const {
        const int shift = static_cast<int>(lane % 4 * 16) - std::countr_zero(Scale);
        return pin_register(std::rotr(words_[lane / 4], shift) & 0xFFFF * Scale);
    }

private:
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t words_[2];
};

// A child is listed as two 16-bit halves: its entry in `points_above`, and the index of its parent
// in the batch times this. No load then depends on another when the child is created.
constexpr std::uint32_t parent_scale = 8;

// By mask of axes: the first entries of its axes, in ascending order.
alignas(32) constexpr auto entry_lists = [] {
    std::array<std::array<std::uint32_t, 8>, 1 << (max_decomposition_objectives - 1)> lists{};
    for (std::size_t mask = 0; mask < lists.size(); ++mask) {
        for (std::size_t rest = mask, i = 0; rest != 0; rest &= rest - 1, ++i)
            lists[mask][i] = simd::find_lowest_bit(rest) * sweep_block_size;
    }
    return lists;
}();

// Calls body(index) with each index below `Count` as a compile-time constant.
template <std::size_t Count, class Body>
[[gnu::always_inline]] inline void for_each_index(Body body) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        (body(std::integral_constant<std::size_t, Index>()), ...);
    }(std::make_index_sequence<Count>());
}

// The volume of the box of a corner. `rows` holds the values of the closing point, and then those
// of the defining points. On each axis, the box extends from the defining point, which is the
// lowest of all, to the lowest of the rows before it.
template <std::size_t D>
[[gnu::always_inline]] inline double compute_corner_volume(const double* const* rows) {
    constexpr std::size_t lanes = simd::lanes<double>;
    constexpr std::size_t first_axis_lane = get_height_lane(D) + 1;
    simd::Doubles products;
    for_each_index<(first_axis_lane + D) / lanes>([&](auto vector) {
        constexpr std::size_t first = vector * lanes;
        simd::Doubles lower = simd::load(rows[0] + first);
        simd::Doubles upper = lower;
        for_each_index<first + lanes - first_axis_lane>([&](auto axis) {
            if constexpr (axis > 0 && first_axis_lane + axis >= first)
                upper = simd::blend_at<first_axis_lane + axis - first>(upper, lower);
            lower = simd::min(lower, simd::load(rows[axis + 1] + first));
        });
        if constexpr (vector > 0) {
            products *= upper - lower;
        } else if constexpr (first_axis_lane == lanes) {
            products = upper;
        } else {
            products = upper - simd::blend_at<first_axis_lane>(simd::Doubles{}, lower);
        }
    });
    return simd::reduce(products, [](auto a, auto b) { return a * b; });
}

}  // namespace

// Appends corners to a stack or to the survivors, with its counters in registers.
template <bool KeepSurvivors>
class CornerSweep::Writer {
public:
    Writer(CornerSweep& sweep, Stack& stack) : sweep_(sweep), stack_(stack) {}
    ~Writer() {
        stack_.size = scaled_size_ / set_scale;
        sweep_.survivor_count_ = scaled_survivor_count_ / set_scale;
    }
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;

    [[gnu::always_inline]] void append_corner(Corner corner, PointSet inside) {
        sets_[scaled_size_] = inside;
        corners_[scaled_size_] = corner;
        // For an empty set this reads the next one, and the result is unused.
        const std::size_t word = simd::find_nonzero_lane(inside);
        const auto bits = simd::load_lane<std::uint64_t>(sets_[scaled_size_], word);
        simd::store_lane(
            corners_[scaled_size_], closing_lane,
            static_cast<Row>(pin_register(first_row_ + 64 * word) + std::countr_zero(bits)));
        const std::size_t scaled_empty_count = word & set_scale;
        scaled_size_ += scaled_empty_count ^ set_scale;
        if constexpr (KeepSurvivors) {
            chunk_[scaled_survivor_count_] = corner;
            scaled_survivor_count_ += scaled_empty_count;
        }
    }

private:
    CornerSweep& sweep_;
    Stack& stack_;
    ScaledArray<PointSet, set_scale> sets_{stack_.sets.data()};
    ScaledArray<Corner, set_scale> corners_{stack_.corners.data()};
    ScaledArray<Corner, set_scale> chunk_{sweep_.chunk_.data()};
    std::size_t first_row_ = sweep_.tables_.first_block_row;
    std::size_t scaled_size_ = stack_.size * set_scale;
    std::size_t scaled_survivor_count_ = sweep_.survivor_count_ * set_scale;
};

void CornerSweep::reserve_corners(Stack& stack, std::size_t count) {
    if (stack.size + count >= stack.sets.size()) {
        stack.sets.resize(2 * (stack.size + count + batch_size));
        stack.corners.resize(stack.sets.size());
    }
    if (survivor_count_ + count <= chunk_.size()) return;
    if (survivor_count_ >= corner_chunk_size) flush_chunk();
    chunk_.resize(std::min(4 * survivor_count_, corner_chunk_size) + max_child_count);
}

void CornerSweep::flush_chunk() {
    chunk_.resize(std::exchange(survivor_count_, 0));
    if (!chunk_.empty()) survivors_.push_back(std::exchange(chunk_, {}));
}

CornerChunks CornerSweep::take_survivors() {
    flush_chunk();
    return std::move(survivors_);
}

// Pushes corners that have survived earlier blocks.
template <std::size_t D>
void CornerSweep::push_corners(const Corner* corners, std::size_t count, Stack& stack) {
    const ScaledArray<const PointSet, set_scale> points_above(tables_.points_above.data());
    const ScaledArray<const EntryRow, 2> entries(tables_.entries.data());
    Writer<true> writer(*this, stack);
    for (const Corner* corner = corners; corner != corners + count; ++corner) {
        const CornerWords words(*corner);
        PointSet inside = ~PointSet{};
#pragma GCC unroll 8
        for (std::size_t j = 0; j < D; ++j)
            inside &= points_above[entries[words.get_scaled_row<2>(j)][j]];
        writer.append_corner(*corner, inside);
    }
}

// Returns the volume of the boxes of the `count` corners just popped from `stack`, and lists their
// children.
template <std::size_t D>
[[gnu::flatten]] double CornerSweep::close_corners(const Stack& stack, std::size_t count) {
    constexpr std::size_t row_scale = 8;
    const ScaledArray<const ValueRow, row_scale> values(tables_.values.data());
    const ScaledArray<const Ranks, row_scale> ranks(tables_.ranks.data());
    const std::array other_ranks = {
        ScaledArray<const RankRow, row_scale>(tables_.other_ranks.data()),
        ScaledArray<const RankRow, row_scale>(&tables_.other_ranks[(D > 4) * tables_.row_count])};
    const auto* lists = pin_register(entry_lists.data());
    std::uint32_t* child = children_;
    using ChildList = simd::Vec<std::uint32_t, D <= 4 ? 16 : 32>;
    ChildList parent_offsets = ChildList{} - static_cast<std::uint32_t>(tables_.first_block_row);
    double volume = 0;
    for (const Corner& corner : std::span(&stack.corners[stack.size], count)) {
        const CornerWords words(corner);
        const std::size_t closing_row = words.get_scaled_row<row_scale>(closing_lane);
        const double* rows[D + 1] = {values[closing_row].values};
        Ranks minima{};
#pragma GCC unroll 8
        for (std::size_t j = 0; j < D; ++j) {
            const std::size_t row = words.get_scaled_row<row_scale>(j);
            rows[j + 1] = values[row].values;
            const Ranks others = other_ranks[j / 4][row].by_axis[j % 4];
            minima = j == 0 ? others : simd::min(minima, others);
        }
        volume += compute_corner_volume<D>(rows);
        // A child exists on each axis where all the other defining points still touch it.
        const std::size_t axes = simd::get_less_mask_128(ranks[closing_row], minima);
        ChildList offsets =
            (ChildList{} + simd::load_lane<std::uint32_t>(corner, closing_lane / 2)) >> 16;
        offsets += parent_offsets;
        const ChildList list = simd::load_lane<ChildList>(lists[axes], 0) + offsets;
        std::memcpy(child, &list, sizeof list);
        child += std::popcount(axes);
        parent_offsets += parent_scale << 16;
    }
    child_count_ = child - children_;
    closed_count_ += count;
    return volume;
}

template <bool KeepSurvivors>
[[gnu::noinline]] void CornerSweep::push_children(const Stack& parents, Stack& stack) {
    const ScaledArray<const PointSet, parent_scale> parent_sets(&parents.sets[parents.size]);
    const ScaledArray<const Corner, parent_scale> parent_corners(&parents.corners[parents.size]);
    const ScaledArray<const PointSet, set_scale> points_above(tables_.points_above.data());
    Writer<KeepSurvivors> writer(*this, stack);
    for (const std::uint32_t& child : std::span(children_, child_count_)) {
        const std::size_t entry = simd::load_lane<std::uint16_t>(child, 0);
        const std::size_t parent = simd::load_lane<std::uint16_t>(child, 1);
        writer.append_corner(simd::copy_last_lane(parent_corners[parent], entry / sweep_block_size),
                             parent_sets[parent] & points_above[entry * set_scale]);
    }
}

double CornerSweep::process_chunk(const CornerChunk& chunk, Worker& worker) {
    static constexpr auto kernels = []<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::array{std::pair(&CornerSweep::push_corners<Index + 1>,
                                    &CornerSweep::close_corners<Index + 1>)...};
    }(std::make_index_sequence<max_decomposition_objectives - 1>());
    const auto [push_kernel, close_kernel] = kernels[tables_.dim - 1];
    const bool is_last_block = tables_.first_block_row + sweep_block_size >= tables_.row_count;

    Stack* source = &stacks_[0];
    Stack* target = &stacks_[1];
    double volume = 0;
    for (std::size_t next = 0; next < chunk.size() || source->size + target->size > 0;) {
        worker.poll_cancellation(batch_size * tables_.dim);
        if (source->size < batch_size && source->size < target->size) std::swap(source, target);
        if (source->size < batch_size && next < chunk.size()) {
            const std::size_t count = std::min(chunk.size() - next, batch_size);
            reserve_corners(*source, count);
            (this->*push_kernel)(chunk.data() + next, count, *source);
            next += count;
            if (is_last_block) survivor_count_ = 0;
            continue;
        }
        const std::size_t count = std::min(source->size, batch_size);
        source->size -= count;
        volume += (this->*close_kernel)(*source, count);
        reserve_corners(*target, child_count_);
        if (is_last_block) {
            push_children<false>(*source, *target);
        } else {
            push_children<true>(*source, *target);
        }
        std::swap(source, target);
    }
    return volume;
}

}  // namespace evogauge::hypervolume
