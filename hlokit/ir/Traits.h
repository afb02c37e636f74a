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

template <typename OpType, template <unsigned> class Arity, unsigned... Counts>
constexpr unsigned kArityAmong =
    ((OpType::template hasTrait<Arity<Counts>::template Impl>() ? Counts : 0) + ...);

/// How many operands an op has apart from its lists.
template <typename OpType>
constexpr unsigned kFewestOperands = OpType::template hasTrait<OpTrait::OneOperand>() +
                                     kArityAmong<OpType, OpTrait::NOperands, 2, 3, 4, 5> +
                                     kArityAmong<OpType, OpTrait::AtLeastNOperands, 1, 2>;

/// Each element of the result depends only on the operands' elements at the same index.
template <typename OpType>
class Pointwise : public OpTrait::TraitBase<OpType, Pointwise> {};

} // namespace mlir::stablehlo
