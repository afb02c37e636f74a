#pragma once

#include "mlir/IR/Operation.h"

namespace hlokit {

/// An op of a user's program, as a report names it.
struct Place {
  static Place of(mlir::Operation *op);

  /// Such as "model.py:12:8: stablehlo.tanh, in acme.gelu".
  std::string describe() const;

  std::string op;
  /// Its name, if the op is a composite.
  std::string composite;
  /// "file:line:column", a name, or nothing.
  std::string source;
  /// The composites, calls and loops around it, the outermost first.
  std::vector<std::string> within;
};

} // namespace hlokit
