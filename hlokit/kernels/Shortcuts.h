#pragma once

#include "hlokit/kernels/ElementType.h"
#include "hlokit/kernels/Loop.h"

#include <array>

// Loops that give the same bits as others, in fewer passes or with fewer loads.

namespace hlokit {

/// `a << b | a >> 32 - b` on 32 bits, with a logical shift, as in hashes and random numbers.
Loop rotateLoop();

/// One loop for `outer` on a result of `inner`, or null. It takes the operands of `inner`, and then
/// the other of `outer` if that has two, in whose order it must not matter.
Loop mergedLoop(Loop inner, Loop outer);

/// What `loop` comes to on integers of 8 or 16 bits as they are stored, or null.
Loop onStoredIntegers(Loop loop, ElementType stored);

/// Puts `a[i]` and `b[i]` side by side. Null unless they have 16 or 32 bits.
Loop interleaveLoop(ElementType type);

/// Forms of a loop that take one element for some of their operands, by a mask of those. Any may be
/// null.
using LoopsOnScalars = std::array<Loop, 8>;

/// Null for all but the commonest loops: a row meets its mean so, and a hash its key.
const LoopsOnScalars *onScalars(Loop loop);

} // namespace hlokit
