#pragma once

#include "hlokit/backends/Profile.h"
#include "hlokit/rewrite/Builder.h"

namespace hlokit {

/// Writes `hlokit.attention` for a kernel that reads less than all of it, with ops around the
/// kernel that make up for the rest. The rule tells what the kernel reads.
///
/// For one that only adds a mask to its scores:
///
///   mask, bias         added = select(mask, bias, masked_score)
///   masked_score       q = 0 in a row that sees no key, so that its keys have equal weights
///   zero_empty_rows    result = 0 in a row where all that is added is -infinity; the kernel
///                      is given zeros to add there, so that it makes no NaN
class AttentionAdapter {
public:
  /// What is made from the masks alone. Each may be null.
  struct Prepared {
    mlir::Value mask, bias, keptQueries, keptResults;
  };
  /// Lets the layers in a block share that, by their masks, attributes and type.
  using Shared = llvm::DenseMap<std::tuple<mlir::Block *, const ProfileRule *, mlir::Value,
                                           mlir::Value, mlir::Attribute, mlir::Type>,
                                Prepared>;

  /// The composite must keep the catalogue's signature.
  AttentionAdapter(const ProfileRule &rule, mlir::stablehlo::CompositeOp op);

  /// Why the kernel cannot give the same results; empty if it can.
  llvm::StringRef objection() const;

  /// The numbers of the operands that are left for the kernel. Merged masks are operand 3.
  llvm::SmallVector<int64_t> operandNumbers() const;

  /// The kernel's operands, by those numbers.
  llvm::SmallVector<mlir::Value> adaptOperands(TensorBuilder &builder, Shared &shared);

  /// Whether the composite's own decomposition takes such operands. If not, `decompose` does.
  bool keepsDecomposition() const;
  mlir::Value decompose(TensorBuilder &builder, llvm::ArrayRef<mlir::Value> operands) const;

  mlir::Value adaptResult(TensorBuilder &builder, mlir::Value result) const;

private:
  Prepared prepare(TensorBuilder &builder) const;
  bool spreads(int64_t number) const;
  mlir::FloatType addedType() const;
  /// What is added to the score of a hidden key.
  double addedScore() const;

  const ProfileRule &rule;
  mutable mlir::stablehlo::CompositeOp op;
  mlir::Value mask, bias;
  double maskedScore;
  bool isCausal, dropsMask, addsMask, lacksMaskedScore, lacksZeroRows;
  Prepared prepared;
};

} // namespace hlokit
