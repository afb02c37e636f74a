#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/raising/Facts.h"

namespace hlokit::raising {

/// Runs the ops that compute indices, masks or weights from constants alone. It must not outlast a
/// change to the program.
class KnownTensors {
public:
  struct Reach {
    /// Gives the function that an op calls. Without it, calls are not followed.
    std::function<mlir::func::FuncOp(mlir::Operation *)> calleeOf;
    /// Otherwise a model's weights are looked at, but never computed with.
    bool computesWithWeights;
  };
  explicit KnownTensors(const Facts &facts, Reach reach = {})
      : facts(facts), reach(std::move(reach)) {}

  /// The elements of `value`, with size 1 for a dimension along which it is only broadcast, whose
  /// true size may thus be large or dynamic. Nothing if they do not follow from constants at little
  /// cost.
  std::optional<Tensor> of(mlir::Value value);

  /// All elements in row-major order, if they are integers and few enough to be indices or a shape.
  std::optional<llvm::SmallVector<int64_t>> integersOf(mlir::Value value);

private:
  /// The values of one function, as one chain of calls reaches it.
  struct Frame {
    mlir::Operation *call = nullptr;
    Frame *caller = nullptr;
    llvm::DenseMap<mlir::Value, bool> isKnown;
    llvm::DenseMap<mlir::Value, std::optional<Tensor>> tensors;
    llvm::DenseMap<mlir::Operation *, std::unique_ptr<Frame>> callees;
  };

  /// What an argument or a call's result stands for; null for other values.
  std::pair<Frame *, mlir::Value> acrossCall(Frame &frame, mlir::Value value) const;
  /// It comes first, so that nothing is computed for a value that needs an input after all.
  bool followsFromConstants(Frame &frame, mlir::Value value);
  std::optional<Tensor> lookUp(Frame &frame, mlir::Value value);
  std::optional<Tensor> compute(Frame &frame, mlir::Value value);

  const Facts &facts;
  Reach reach;
  Frame outermost;
  int valuesSeen = 0;
};

/// The stored tensor of many elements that `value` is a view of; null if there is none. Making a
/// `Tensor` of one may copy it.
mlir::ElementsAttr weightsIn(mlir::Value value);

/// The elements in row-major order.
std::vector<double> numbersOf(const Tensor &tensor);

/// The same elements, with size 1 for each dimension along which they do not change.
Tensor withoutRepeats(Tensor tensor);

} // namespace hlokit::raising
