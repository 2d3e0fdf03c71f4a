#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hypervolume/reference_offsets.hpp"
#include "support/simd.hpp"
#include "support/small_buffer.hpp"
#include "support/sort.hpp"

namespace evogauge::hypervolume {

// Sorts the rows of `offsets` on one axis after another.
class AxisSorter {
public:
    explicit AxisSorter(const ReferenceOffsets& offsets);

    // The axes must be requested in ascending order. The result is valid until the next call.
    std::span<const KeyedIndex> sort_axis(std::size_t axis);

private:
    using Keys = simd::Vec<std::int32_t>;

    void sort_keys(std::size_t first_axis);

    const ReferenceOffsets& offsets_;
    bool uses_network_;
    int index_bits_;
    std::size_t first_axis_ = 0;  // of `keys_`
    std::size_t end_axis_ = 0;
    SmallBuffer<Keys, 64> keys_;
    SmallBuffer<KeyedIndex, 128> order_;
};

}  // namespace evogauge::hypervolume
