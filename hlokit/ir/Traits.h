#pragma once

#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::stablehlo {

Speculation::Speculatability speculatabilityByShape(Operation *op);

template <typename OpType>
class SpeculatableIfStatic : public OpTrait::TraitBase<OpType, SpeculatableIfStatic> {
public:
  Speculation::Speculatability getSpeculatability() {
    return speculatabilityByShape(this->getOperation());
  }
};

template <typename OpType>
class HasShapeFunction : public OpTrait::TraitBase<OpType, HasShapeFunction> {};

/// Each element of the result depends only on the operands' elements at the same index.
template <typename OpType>
class Pointwise : public OpTrait::TraitBase<OpType, Pointwise> {};

} // namespace mlir::stablehlo
