#pragma once

#include "hlokit/ir/Ops.h"
#include "llvm/Support/Error.h"

#include <variant>

namespace hlokit {

/// A value that a rule works out from a composite, such as `(shape(0)[2:] == sizes)`. Names are
/// the composite's attributes. docs/profiles.md describes the language.
class Computed {
public:
  /// The first stands for what is not known, as `kDynamic` does within a list.
  using Result =
      std::variant<std::monostate, bool, int64_t, double, std::string, llvm::SmallVector<int64_t>>;
  using Function = std::function<Result(mlir::stablehlo::CompositeOp)>;

  /// The error says what is wrong with the text.
  static llvm::Expected<Computed> parse(llvm::StringRef text);

  bool holds(mlir::stablehlo::CompositeOp op) const { return function(op) == Result(true); }
  /// Numbers have 64 bits, and a list is a dense tensor. Null if it is not known.
  mlir::Attribute attribute(mlir::stablehlo::CompositeOp op) const;
  std::optional<llvm::SmallVector<int64_t>> integers(mlir::stablehlo::CompositeOp op) const;

  std::string text;
  Function function;
};

} // namespace hlokit
