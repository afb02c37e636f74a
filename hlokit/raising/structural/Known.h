#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/raising/Facts.h"

namespace hlokit::raising {

/// Runs the ops that compute indices or weights from constants alone. It must not outlast a change
/// to the program.
class KnownTensors {
public:
  explicit KnownTensors(const Facts &facts) : facts(facts) {}

  /// The elements of `value`, with size 1 for a dimension along which it is only broadcast, whose
  /// true size may thus be large or dynamic. Nothing if they do not follow from constants at little
  /// cost: a model's weights are looked at, but never computed with.
  std::optional<Tensor> of(mlir::Value value);

private:
  std::optional<Tensor> compute(mlir::Operation *op);

  const Facts &facts;
  llvm::DenseMap<mlir::Value, std::optional<Tensor>> known;
};

/// The stored tensor of many elements that `value` is a view of; null if there is none. Making a
/// `Tensor` of one may copy it.
mlir::ElementsAttr weightsIn(mlir::Value value);

/// The elements in row-major order.
std::vector<double> numbersOf(const Tensor &tensor);

/// The same elements, with size 1 for each dimension along which they do not change.
Tensor withoutRepeats(Tensor tensor);

} // namespace hlokit::raising
