#pragma once

// What the generated op definitions need, and the function with which each family registers.

#include "hlokit/ir/Families.h"
#include "hlokit/sdy/Ops.h"

namespace mlir::sdy {

using stablehlo::Rules;

void registerCollectivesOps(Dialect &dialect);
void registerComputationsOps(Dialect &dialect);
void registerPlacementOps(Dialect &dialect);

// Syntax.cpp
ParseResult parseShardings(AsmParser &parser, TensorShardingPerValueAttr &shardings);
void printShardings(AsmPrinter &printer, Operation *op, TensorShardingPerValueAttr shardings);

// Computations.cpp
ParseResult parseBody(OpAsmParser &parser, Region &body);
void printBody(OpAsmPrinter &printer, Operation *op, Region &body);

// ShardingRules.cpp
LogicalResult verifyRule(Operation *op, OpShardingRuleAttr rule);

// PropagationEdges.cpp
LogicalResult verifyEdges(Operation *op, PropagationEdgesAttr edges);

} // namespace mlir::sdy
