#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hypervolume/sweep_tables.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::hypervolume {

using CornerChunk = Buffer<Corner>;
using CornerChunks = std::vector<CornerChunk>;

inline constexpr std::size_t corner_chunk_size = 4096;

// Takes corners and their descendants through the current block of `tables`.
class CornerSweep {
public:
    explicit CornerSweep(const SweepTables& tables) : tables_(tables) {}

    // Returns the volume that closing them adds.
    double process_chunk(const CornerChunk& chunk, Worker& worker);
    // The corners that no point of the block closes.
    CornerChunks take_survivors();
    std::size_t get_closed_count() const { return closed_count_; }

private:
    static constexpr std::size_t batch_size = 128;
    static constexpr std::size_t max_child_count = batch_size * max_decomposition_objectives;

    // The corners that a point of the block will close.
    struct Stack {
        Buffer<PointSet> sets;  // the points in the orthant of each corner
        Buffer<Corner> corners;
        std::size_t size = 0;
    };

    template <bool KeepSurvivors>
    class Writer;

    void reserve_corners(Stack& stack, std::size_t count);
    void flush_chunk();
    template <std::size_t D>
    void push_corners(const Corner* corners, std::size_t count, Stack& stack);
    template <std::size_t D>
    double close_corners(const Stack& stack, std::size_t count);
    template <bool KeepSurvivors>
    void push_children(const Stack& parents, Stack& stack);

    const SweepTables& tables_;
    // Children go to the other stack than their parents, which therefore need not be copied.
    Stack stacks_[2];
    CornerChunk chunk_;
    std::size_t survivor_count_ = 0;  // in `chunk_`
    CornerChunks survivors_;
    std::uint32_t children_[max_child_count];  // of the latest batch
    std::size_t child_count_ = 0;
    std::size_t closed_count_ = 0;
};

}  // namespace evogauge::hypervolume
