#pragma once

#include "hlokit/interpreter/fused/Chains.h"

namespace hlokit {

/// A node that does the work of the chain, a block at a time on each thread. Nothing if one block
/// would hold it all. The blocks depend on the shapes alone, never on the number of threads.
std::optional<StepGraph::Node> planBlocks(const StepGraph &graph, const Chain &chain);

} // namespace hlokit
