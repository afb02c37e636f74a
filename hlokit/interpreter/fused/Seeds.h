#pragma once

#include "hlokit/interpreter/fused/Chains.h"

namespace hlokit {

/// In elements. Less than the first stays in the cache anyway; the second is too much to hold.
constexpr int64_t smallestSeed = 1 << 17, hugeSize = 1 << 24;

/// Whether one operand of a contraction, or its result at position 2, is far larger than the other
/// two. Each block reads the other operand again, which pays only then.
bool dwarfsTheRest(const StepGraph &graph, const StepGraph::Node &dot, unsigned position);

/// The chain of just this node, if it is a reduction, a contraction or a concatenation that is
/// worth one.
std::optional<Chain> startChain(const StepGraph &graph, int index);

} // namespace hlokit
