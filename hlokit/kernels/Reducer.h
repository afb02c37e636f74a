#pragma once

#include "hlokit/kernels/Loop.h"
#include "hlokit/kernels/View.h"

namespace hlokit {

/// The commutative operations that regions usually are.
enum class Reducer { Add, Multiply, Maximum, Minimum, And, Or, Xor };

/// The loop `out = reducer(a, b)` on a compute type.
/// Unlike other loops, it may be given `a` as `out`.
Loop reducerLoop(Reducer reducer, ElementType type);

/// Reduces the middle dimension of dense [outer, count, inner] elements of a compute type to
/// [outer, inner], starting from the one element at `initial`. That may be null if `count` is not
/// 0.
void reduce(Reducer reducer, ElementType type, const void *from, int64_t outer, int64_t count,
            int64_t inner, const void *initial, void *to);

/// Reduces each of `rows` rows of `length` elements, of which there is at least one, to one. It
/// starts from `initial` unless that is null.
using RowLoop = void (*)(void *out, const void *in, int64_t rows, int64_t length,
                         const void *initial);

RowLoop rowLoop(Reducer reducer, ElementType type);

/// Writes as many elements as it reads: each is the reduction of its row up to there. It takes no
/// `initial`.
RowLoop runningLoop(Reducer reducer, ElementType type);

} // namespace hlokit
