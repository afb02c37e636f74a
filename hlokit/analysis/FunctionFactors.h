#pragma once

#include "hlokit/analysis/Factors.h"
#include "hlokit/ir/Callees.h"

// The factors of a whole function, from those of its ops. Wherever a value passes from one op to
// the next, the factors that both give its dimensions are the same loops. For a mean over rows,
// taken off again:
//
//   %sum = reduce %x : 8x16 -> 8               [a][b] -> [a]        b is reduced
//   %all = broadcast_in_dim %sum : 8 -> 8x16   [c] -> [c][d]        so c = a
//   %out = subtract %x, %all                   [e][f], [e][f]       so e = a, and f = b = d
//
// gives [a][b] -> [a][b], where a is parallel and b is needed whole.

namespace hlokit {

class FunctionFactors {
public:
  explicit FunctionFactors(const mlir::SymbolTable &symbols) : callees(symbols) {}

  /// Nothing unless the function is one block, from static tensors to static
  /// tensors. No factor is reduced unless the function is one `dot_general`.
  std::optional<Factors> of(mlir::func::FuncOp function, int depth = 0);

private:
  Callees callees;
  llvm::DenseMap<mlir::Operation *, std::optional<Factors>> known;
};

} // namespace hlokit
