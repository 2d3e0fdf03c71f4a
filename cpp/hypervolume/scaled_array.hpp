#pragma once

#include <cstddef>
#include <type_traits>

#include "support/pin_register.hpp"

namespace evogauge::hypervolume {

// An array whose indices are premultiplied by `Scale`, so that the scale factors of the processor's
// addressing modes reach elements of more than 8 bytes without another instruction.
template <class T, std::size_t Scale>
class ScaledArray {
public:
    explicit ScaledArray(T* elements) : bytes_(pin_register(reinterpret_cast<Byte*>(elements))) {}

    [[gnu::always_inline]] T& operator[](std::size_t scaled_index) const {
        return *reinterpret_cast<T*>(bytes_ + scaled_index * (sizeof(T) / Scale));
    }

private:
    using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    Byte* bytes_;
};

}  // namespace evogauge::hypervolume
