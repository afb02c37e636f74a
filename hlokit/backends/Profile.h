#pragma once

#include "hlokit/backends/Computed.h"
#include "hlokit/composite/Outliner.h"

// What differs between back ends. docs/profiles.md describes the fields.

namespace hlokit {

/// Which composites a rule is for, and what they must be like.
struct CompositeFilter {
  /// A property of the composite that the back end relies on.
  struct Requirement {
    std::string otherwise;
    std::function<bool(mlir::stablehlo::CompositeOp)> holds;
  };
  /// Those that have a name.
  static const llvm::MapVector<llvm::StringRef, Requirement> &namedRequirements();

  bool isFor(mlir::stablehlo::CompositeOp op) const;
  /// Why a composite that this is for does not do; empty if it does.
  std::string objectionTo(mlir::stablehlo::CompositeOp op) const;

  /// A final `*` stands for any ending.
  llvm::StringRef from;
  mlir::DictionaryAttr when;
  llvm::SmallVector<llvm::StringRef> unless;
  std::vector<Requirement> requirements;
};

/// How one kind of composite is written for a back end.
struct ProfileRule : CompositeFilter {
  /// The changes to an operand, in the order in which they are made.
  struct Operand {
    int64_t from = 0;
    bool isAdditiveMask = false, spansKeys = false;
    std::optional<Computed> clamp = {};
    mlir::Type convert = {};
    llvm::SmallVector<int64_t> transpose = {};
    std::optional<Computed> reshape = {};
  };

  /// An attribute of the new composite, from one of three sources.
  struct NamedValue {
    mlir::StringAttr name;
    mlir::Attribute literal = {};
    mlir::StringAttr copied = {};
    std::optional<Computed> computed = {};
  };

  /// A custom call is told apart by where its attributes go.
  enum class Form { Composite, CallWithConfig, CallWithFrontendAttributes };

  llvm::StringRef name;
  int32_t version = 0;
  Form form = Form::Composite;
  bool isUnshared = false;
  std::vector<NamedValue> attributes;
  /// Without a list, the operands stay as they are.
  std::optional<std::vector<Operand>> operands;
  llvm::SmallVector<int64_t> resultTranspose;
  std::optional<Computed> resultReshape;
};

using ProfileRules = std::vector<ProfileRule>;

/// What a back end needs beyond the names of its composites.
struct Target {
  /// Ops that cannot compute in some types, and the one to use in their place.
  struct Widening {
    llvm::SmallVector<llvm::StringRef> ops;
    llvm::SmallVector<mlir::Type> from;
    mlir::Type to;
  };

  /// The newest version of StableHLO that it reads; empty for the current one.
  llvm::StringRef version;
  /// The engine of the Python package that runs it, and the ending of the files that it compiles.
  llvm::StringRef engine, suffix;
  /// Which branch of a program that JAX exported for several platforms it takes.
  llvm::StringRef platform;
  bool needsStaticShapes = false, keepsShardings = false;
  /// Beyond those that its rules make.
  std::vector<CompositeFilter> keeps;
  /// Floats that it computes in f32, and those of them that it cannot take or give either.
  llvm::SmallVector<mlir::Type> narrowFloats, narrowPorts;
  /// The widths in which it stores quantized weights; none if it has no quantized types.
  llvm::SmallVector<int64_t> weightBits;
  llvm::SmallVector<llvm::StringRef> expansions;
  std::vector<Widening> widenings;
};

struct BackEndProfile {
  ProfileRules rules;
  /// Tried before the others, and only in preparing a program.
  ProfileRules targetRules;
  Target target;
};

/// A profile that ships with hlokit, by name, or else the one in that file.
mlir::FailureOr<BackEndProfile> loadProfile(llvm::StringRef nameOrPath, mlir::MLIRContext *context);

/// Their names, with commas between.
std::string shippedProfiles();
/// Those of them that have an engine of their own name.
llvm::MapVector<llvm::StringRef, Target> shippedEngines(mlir::MLIRContext *context);

/// Is told of each rule that is for a composite. The objection is empty if the rule is used.
using RuleObserver = llvm::function_ref<void(mlir::stablehlo::CompositeOp, const ProfileRule &,
                                             llvm::StringRef objection)>;

/// Rewrites each composite by the first rule that fits it.
void applyProfile(const ProfileRules &rules, mlir::ModuleOp module, RuleObserver observe);

/// Gives each composite that an `unshared` rule has made a decomposition of its own.
void unshareDecompositions(const ProfileRules &rules, mlir::ModuleOp module);

} // namespace hlokit
