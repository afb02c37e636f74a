#pragma once

#include "hlokit/inspect/CompositeTree.h"
#include "hlokit/portable/Forms.h"
#include "hlokit/portable/Version.h"

namespace hlokit {

/// What `hlokit info` tells about a program.
class Summary {
public:
  /// Reads and verifies the program. A failure has been reported.
  static mlir::FailureOr<Summary> of(Buffer file, mlir::MLIRContext *context);

  void print(llvm::raw_ostream &os) const;
  void printJson(llvm::raw_ostream &os) const;

private:
  Form form = Form::Text;
  std::optional<Version> version, oldest;
  /// Why no version can hold the program, if so.
  std::string obstacle;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The most frequent first. A function counts once, however often it is used.
  std::vector<std::pair<llvm::StringRef, int64_t>> opCounts;
  CompositeTree composites;
};

} // namespace hlokit
