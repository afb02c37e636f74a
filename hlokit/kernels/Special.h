#pragma once

#include "hlokit/kernels/ElementType.h"
#include "hlokit/kernels/Loop.h"

namespace hlokit {

/// The elementwise operations of CHLO that StableHLO lacks.
// clang-format off
enum class Special {
  Acos, Acosh, Asin, Asinh, AsinAcosKernel, Atan, Atanh, Cosh, Sinh,
  Erf, Erfc, ErfInv, Lgamma, Digamma, Polygamma, Zeta, BesselI1e,
  Conjugate, Square, IsInf, IsNegInf, IsPosInf,
  MultiplyHigh,
};
// clang-format on

/// A loop on a compute type, or null. Those on integers take the stored width as their parameter.
Loop loopOf(Special operation, ElementType type);

/// For each of `count` dense floats of any stored type, its neighbour towards the one in `targets`.
void nextAfter(ElementType type, const std::byte *values, const std::byte *targets, int64_t count,
               std::byte *out);

} // namespace hlokit
