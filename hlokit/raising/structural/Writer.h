#pragma once

#include "hlokit/raising/Raiser.h"
#include "hlokit/raising/Reading.h"
#include "hlokit/rewrite/Builder.h"
#include "mlir/IR/IRMapping.h"

namespace hlokit::raising {

/// Writes a composite and the ops around it, or the inside of its decomposition.
class Writer : public TensorBuilder {
public:
  using Values = llvm::SmallVector<mlir::Value>;
  using Body = llvm::function_ref<Values(Writer &inside, mlir::ValueRange arguments)>;

  /// Replaces `old`, values of one block, by those that `write` makes around a composite of this
  /// operation. They are converted to the types of `old`.
  static bool raise(Raiser &raiser, llvm::StringRef operation,
                    llvm::ArrayRef<mlir::NamedAttribute> attributes,
                    llvm::ArrayRef<mlir::Value> old, llvm::function_ref<Values(Writer &)> write);

  /// The results of the composite that is being raised.
  Values composite(mlir::ValueRange operands, Body body);

  /// Lets copies read `value` in place of `old`.
  void bind(mlir::Value old, mlir::Value value) { copies.map(old, value); }

  /// Copies the ops that compute `old` from bound values and constants. A decomposition is passed
  /// no sizes, so dynamic ones are taken from the tensors that an op's result is combined with.
  mlir::Value copy(mlir::Value old) { return copyLike(old, {}); }

  /// Says of `value` what the program says of those among `old` that have its type.
  mlir::Value restate(llvm::ArrayRef<mlir::Value> old, mlir::Value value);

  /// Puts each dimension of `value` in its place among `rank`. The others have size 1.
  mlir::Value arrange(mlir::Value value, llvm::ArrayRef<int64_t> places, int64_t rank);
  /// The value that `spread` stands for, with size 1 where that is repeated.
  mlir::Value arrange(const Spread &spread, int64_t rank);

  /// A constant of size 1 in each of `rank` dimensions.
  mlir::Value number(mlir::Type element, double value, int64_t rank = 0);

  /// Holds integers to the starts from which `count` elements lie within `size`.
  mlir::Value clampStarts(mlir::Value starts, const Size &size, const Size &count);

private:
  /// For each dimension of a tensor, one of a new value that has its size; or null.
  using Like = llvm::SmallVector<std::pair<mlir::Value, int64_t>>;

  Writer(mlir::Location location, mlir::OpBuilder &builder, Draft &draft, const CompositeInfo &info)
      : TensorBuilder(location, builder), draft(draft), info(info) {}

  mlir::Value copyLike(mlir::Value old, Like like);
  void copyOperands(mlir::Operation *op, Like &like);
  mlir::Value copyDynamic(mlir::Operation *op, const Like &like);
  bool hasOwnSizes(mlir::Value old);

  Draft &draft;
  const CompositeInfo &info;
  mlir::IRMapping copies;
  llvm::DenseMap<mlir::Value, bool> sized;
};

} // namespace hlokit::raising
