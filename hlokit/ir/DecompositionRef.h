#pragma once

#include "mlir/IR/BuiltinAttributes.h"

namespace mlir::stablehlo {

/// How a composite stores the name of its decomposition: with a note of that function's purity.
///
/// Looking into the function when asked for effects would cost a search each time, and would race
/// with a pass that runs on it in another thread. So the note is taken whenever the module is
/// verified. It is no part of the IR, and a new or retargeted composite starts without it.
class DecompositionRef : public FlatSymbolRefAttr {
public:
  using FlatSymbolRefAttr::FlatSymbolRefAttr;
  DecompositionRef() = default;
  DecompositionRef(FlatSymbolRefAttr name) : FlatSymbolRefAttr(name) {}

  bool knownPure = false;
  /// Set from when the note is taken until the verifier reaches this composite.
  bool justNoted = false;
};

} // namespace mlir::stablehlo
