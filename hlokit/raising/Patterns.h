#pragma once

#include "hlokit/composite/Outliner.h"
#include "hlokit/raising/Raise.h"

#include <map>

namespace hlokit::raising {

/// An operation that a user describes by a function which computes it.
struct UserPattern {
  /// A function without calls or sharding constraints, and the copy of its file that holds it.
  struct Example {
    mlir::func::FuncOp function;
    std::shared_ptr<mlir::OwningOpRef<mlir::ModuleOp>> module;
  };

  CompositeInfo info;
  Example asWritten;
  /// Set by `raiseWithinExamples`, if the example holds an operation of the catalogue.
  Example onCatalogue = {};
};

/// Patterns in memory, in any context.
struct PatternModule {
  mlir::ModuleOp module;
  /// If not empty, the `hlokit.name` of each public function.
  std::string name = {};
  /// The `hlokit.attribute` of their arguments, by position.
  std::map<unsigned, std::string> captures = {};
};

/// The public functions of the files and the modules, largest first, so that none takes away a part
/// of another.
mlir::FailureOr<std::vector<UserPattern>> loadPatterns(llvm::ArrayRef<std::string> paths,
                                                       llvm::ArrayRef<PatternModule> modules,
                                                       mlir::MLIRContext *context);

/// Gives each pattern its form on the catalogue, where that differs or was written so.
void raiseWithinExamples(llvm::MutableArrayRef<UserPattern> patterns);

/// Replaces each occurrence of `example` by a composite, except in the decompositions of finished
/// composites and of its own. With `explain`, remarks say where, and what was wrong with near
/// misses.
void raisePattern(const CompositeInfo &info, mlir::func::FuncOp example, mlir::ModuleOp module,
                  const RaiseOptions &options);

} // namespace hlokit::raising
