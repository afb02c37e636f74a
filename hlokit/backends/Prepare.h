#pragma once

#include "hlokit/backends/Profile.h"
#include "mlir/Pass/Pass.h"

#include <map>

namespace hlokit {

#define GEN_PASS_DECL
#include "hlokit/backends/Passes.h.inc"

/// Makes the passes of this folder available by name in pass pipelines.
void registerBackEndPasses();

/// What `prepare` did. Counts are of places in the program, after its calls are inlined.
struct Preparation {
  /// For people.
  std::string describe() const;

  std::string backEnd;
  Target target;
  /// The composites and custom calls that the back end will see, by its names for them.
  std::map<std::string, int64_t> named;
  /// The composites that became plain ops, by name and reason.
  std::map<std::pair<std::string, std::string>, int64_t> left;
  /// All else, by what was done.
  std::map<std::string, int64_t> changed;
};

/// What `--hlokit-prepare` does. A failure has been reported, and leaves the module half changed.
mlir::FailureOr<Preparation> prepare(mlir::ModuleOp module, const PreparePassOptions &options);

enum class OutputKind { Text, Artifact, Compiled };

/// By the ending of a file's name. That of another back end's files is an error.
mlir::FailureOr<OutputKind> outputKind(const Target &target, llvm::StringRef path,
                                       mlir::MLIRContext *context);

/// Writes a prepared program as the oldest artifact that holds it, which its back end must read.
mlir::LogicalResult writePrepared(mlir::ModuleOp module, const Target &target,
                                  llvm::raw_ostream &os);

} // namespace hlokit
