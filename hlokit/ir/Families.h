#pragma once

// What the generated op definitions need, and the function with which each family registers.

#include "hlokit/ir/Ops.h"
#include "hlokit/ir/Syntax.h"

namespace mlir::stablehlo {

template <typename... OpTypes>
void registerOps(Dialect &dialect) {
  (RegisteredOperationName::insert<OpTypes>(dialect), ...);
}

void registerBatchNormOps(Dialect &dialect);
void registerContractionOps(Dialect &dialect);
void registerConvolutionOps(Dialect &dialect);
void registerLinalgOps(Dialect &dialect);
void registerShapesOps(Dialect &dialect);
void registerSlicingOps(Dialect &dialect);
void registerElementwiseOps(Dialect &dialect);
void registerSourcesOps(Dialect &dialect);
void registerCallsOps(Dialect &dialect);
void registerCollectivesOps(Dialect &dialect);
void registerControlFlowOps(Dialect &dialect);
void registerIndexingOps(Dialect &dialect);
void registerReductionsOps(Dialect &dialect);
void registerTransfersOps(Dialect &dialect);

/// The shape function and the verifier of ops whose operands and result have one type.
LogicalResult inferSameType(const Rules &rules, ValueRange operands, SmallVectorImpl<Type> &types);
LogicalResult verifySameType(Operation *op);

// Collectives.cpp
LogicalResult verifyMeshSymbol(Operation *op, Attribute groups, SymbolTableCollection &symbols);
LogicalResult checkSourceTargetPairs(const Rules &rules, DenseIntElementsAttr pairs);

// CustomCall.cpp
bool isIndexList(Attribute attribute);
void addUnknownEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects);

} // namespace mlir::stablehlo
