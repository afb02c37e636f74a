#pragma once

#include "hlokit/composite/Outliner.h"

namespace hlokit {

/// How one kind of composite is written for a back end. docs/profiles.md describes the fields.
struct ProfileRule {
  struct Operand {
    int64_t from = 0;
    llvm::SmallVector<int64_t> transpose = {};
    bool isAdditiveMask = false, spansKeys = false;
  };

  /// An attribute of the new composite.
  struct NamedValue {
    enum Source { Literal, Copy, Shape, LastAxis };

    mlir::StringAttr name;
    Source source;
    /// The literal, or the name of the attribute to copy.
    mlir::Attribute value;
    std::optional<unsigned> operand = {};
  };

  /// A property of the composite that the back end relies on.
  struct Requirement {
    llvm::StringLiteral name;
    llvm::StringLiteral otherwise;
    bool (*holds)(mlir::stablehlo::CompositeOp);
  };
  static llvm::ArrayRef<Requirement> knownRequirements();

  llvm::StringRef from, name;
  int32_t version = 0;
  mlir::DictionaryAttr when;
  llvm::SmallVector<NamedValue> attributes;
  llvm::SmallVector<llvm::StringRef> unless;
  llvm::SmallVector<const Requirement *> requirements;
  /// Without a list, the operands stay as they are.
  std::optional<llvm::SmallVector<Operand>> operands;
  llvm::SmallVector<int64_t> resultTranspose;
};

using BackEndProfile = llvm::SmallVector<ProfileRule, 0>;

/// A profile that ships with hlokit, by name, or else the one in that file.
mlir::FailureOr<BackEndProfile> loadProfile(llvm::StringRef nameOrPath, mlir::MLIRContext *context);

/// Rewrites each composite by the first rule that fits it. With `explain`, remarks say what became
/// of each, and why a rule did not fit.
void applyProfile(const BackEndProfile &profile, mlir::ModuleOp module, bool explain);

} // namespace hlokit
