#pragma once

#include "hlokit/compare/Case.h"
#include "hlokit/compare/Options.h"

namespace hlokit {

/// With no names at all, it takes every composite, and every op that is in none.
struct Selection {
  std::vector<std::string> composites;
  /// With or without `stablehlo.`.
  std::vector<std::string> ops;
};

/// Runs the function once, and makes a case of each selected op, with the first values that reach
/// it. Of ops with the same name, attributes and types, it takes one. `take` gets each case as the
/// run comes to it, with a name such as "hlokit.gelu-2" that is fit for a folder. It is an error if
/// a name selects nothing. A failure has been reported as a diagnostic.
mlir::LogicalResult
extractCases(const Subject &subject, const Selection &selection, const CompareOptions &options,
             llvm::function_ref<mlir::LogicalResult(llvm::StringRef name, Case)> take);

} // namespace hlokit
