#pragma once

#include <cstddef>
#include <span>

#include "support/buffer.hpp"

namespace evogauge {

// Uninitialized scratch memory. Up to `InlineSize` elements need no allocation.
template <class T, std::size_t InlineSize>
class SmallBuffer : public std::span<T> {
public:
    explicit SmallBuffer(std::size_t size) : std::span<T>(inline_elements_, size) {
        if (size <= InlineSize) return;
        allocated_elements_.resize(size);
        std::span<T>::operator=(allocated_elements_);
    }
    SmallBuffer(const SmallBuffer&) = delete;
    SmallBuffer& operator=(const SmallBuffer&) = delete;

private:
    Buffer<T> allocated_elements_;
    alignas(cache_line) T inline_elements_[InlineSize];
};

}  // namespace evogauge
