#pragma once

namespace evogauge {

// Makes the compiler compute an integer or pointer here, in a register. It then neither folds the
// computation into each use, nor hoists what depends on it out of a loop and onto the stack.
template <class T>
[[gnu::always_inline]] inline T pin_register(T value) {
    asm volatile("" : "+r"(value));
    return value;
}

}  // namespace evogauge
