#pragma once

#include "hlokit/compare/Judgement.h"
#include "hlokit/compare/Options.h"
#include "hlokit/compare/judge/Noise.h"

namespace hlokit {

/// A run whose rounding noise counts towards the tolerance.
struct NoiseSource {
  NoisyProgram &program;
  llvm::ArrayRef<Tensor> arguments, results;
  /// How long it took.
  double seconds;
};

/// Holds `actual` to `expected`. Noise is measured only for as long as that could change the
/// verdict. If the options cancel that, the verdict means nothing.
Judgement judge(llvm::ArrayRef<Tensor> expected, llvm::ArrayRef<Tensor> actual,
                llvm::ArrayRef<NoiseSource> sources, const CompareOptions &options,
                mlir::MLIRContext *context);

} // namespace hlokit
