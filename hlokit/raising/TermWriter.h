#pragma once

#include "hlokit/raising/Draft.h"
#include "hlokit/raising/Formula.h"
#include "hlokit/rewrite/Builder.h"

namespace hlokit::raising {

/// Writes terms as ops. Each arithmetic op is a copy of the program's own, with its shapes and
/// types; only the layout ops between them are made anew.
class TermWriter {
public:
  TermWriter(const mlir::OpBuilder &builder, mlir::Location location, Axes &axes, Draft &draft)
      : builder(location, builder), axes(axes), draft(draft) {}

  /// Takes `placed` for `term` from now on.
  void bind(Term *term, const Placed &placed);

  /// Dynamic sizes come from such tensors, from fetched terms and from a decomposition's arguments.
  void readSizesFrom(const Placed &placed) { sizeSources.push_back(placed); }

  /// The term, computed from those that are bound.
  mlir::Value emit(Term *term, const Index &index);

  /// The term as the program has it already.
  mlir::Value fetch(Term *term, const Index &index);

  /// Transposes, reshapes and broadcasts to `index`, which has all axes of the source.
  mlir::Value arrange(const Placed &source, const Index &index);

  /// The first or the second half of the last dimension.
  mlir::Value half(const Placed &source, int64_t which);

  /// The number of steps along these axes, as a `tensor<i32>`.
  mlir::Value count(const AxisList &list) { return builder.scalar(sizeOf(list)); }

  mlir::Value constant(mlir::Type elementType, double number, const Index &index);
  mlir::Value convert(mlir::Value value, mlir::Type elementType);

  template <typename Op, typename... Arguments>
  mlir::Value make(Arguments &&...arguments) {
    return builder.emit<Op>(std::forward<Arguments>(arguments)...);
  }

  /// A composite with one result, whose decomposition `body` writes.
  using Body =
      llvm::function_ref<mlir::Value(TermWriter &inside, llvm::ArrayRef<Placed> arguments)>;
  mlir::Value composite(const CompositeInfo &info, llvm::ArrayRef<Placed> operands, Body body);

private:
  Size sizeOf(const AxisList &list);
  Sizes sizesAt(const Index &index);
  mlir::Value emitOperand(Term *term, unsigned number);
  Placed reshape(const Placed &source, const Index &index);
  Placed transpose(const Placed &source, const Index &index);
  Placed broadcast(const Placed &source, const Index &index, llvm::ArrayRef<int64_t> dimensions);
  std::optional<llvm::SmallVector<int64_t>> findDimensions(const Index &from,
                                                           const Index &to) const;

  TensorBuilder builder;
  Axes &axes;
  Draft &draft;
  llvm::SmallDenseMap<Term *, Placed, 16> done;
  llvm::SmallVector<Placed, 4> sizeSources;
  llvm::SmallVector<std::pair<AxisList, Size>, 2> dynamicSizes;
  /// A decomposition cannot read the sizes that the program has computed.
  bool isInside = false;
};

} // namespace hlokit::raising
