#pragma once

#include "hlokit/raising/Reading.h"
#include "hlokit/raising/Rewriter.h"
#include "hlokit/raising/Sizes.h"

// A slice of type `?x8` may be all of a tensor of type `?x8`, or a part. To tell, both sizes are
// followed back to where they come from. For a batch `b`, JAX writes:
//
//   @main(%cache, %update):    assert size(%update, 0) == size(%cache, 0)
//                              call @f(size(%cache, 0), %cache, %update)
//   @f(%b, %cache, %update):   dynamic_gather(%update * 2, ..., sizes = [%b, 8])
//
// In @f the two sizes lead to the arguments %b and %update. At its only call, these lead to
// arguments of @main, whose sizes an assertion holds equal.

namespace hlokit::raising {

/// A dimension of a tensor or, without one, the number that a tensor of one element holds.
struct SizeSource {
  bool operator==(const SizeSource &) const = default;

  mlir::Value value;
  int64_t dimension = kNoDimension;
};

class EqualSizes {
public:
  explicit EqualSizes(const Rewriter &rewriter) : rewriter(rewriter) {}

  /// Whether they are equal in every run.
  bool areEqual(SizeSource a, SizeSource b);
  bool areEqual(const ListEntry &a, SizeSource b);

private:
  SizeSource originOf(SizeSource size);
  SizeSource stepBack(SizeSource size);
  bool haveEqualOrigins(SizeSource a, SizeSource b);
  llvm::SmallVector<SizeSource> assertedEqualTo(SizeSource argument);
  /// Empty if the function may be entered in another way too.
  llvm::ArrayRef<mlir::func::CallOp> callsOf(mlir::func::FuncOp function);

  const Rewriter &rewriter;
  llvm::DenseMap<mlir::Operation *, std::vector<mlir::func::CallOp>> calls;
  int budget = 0;
};

} // namespace hlokit::raising
