#include "hlokit/analysis/Spellings.h"

#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// An op's name or a custom call's target, and the elementwise op of one operand that it means.
constexpr std::pair<StringLiteral, StringLiteral> kSpellings[] = {
    {"mhlo.erf", "chlo.erf"},
    {"mhlo.tan", "stablehlo.tan"},
    {"chlo.tan", "stablehlo.tan"},
    {"cpu_lgamma_ffi", "chlo.lgamma"},
    {"cpu_digamma_ffi", "chlo.digamma"}};

/// Of the CHLO ops that become composites, those that are not functions of one tensor.
constexpr StringLiteral kChloOfOtherForms[] = {"chlo.mulhi",     "chlo.next_after",
                                               "chlo.polygamma", "chlo.ragged_dot",
                                               "chlo.top_k",     "chlo.zeta"};

constexpr StringLiteral kMarkerTargets[] = {"xla_mark_tensor", "mark_tensor"};
constexpr StringLiteral kPlacementTargets[] = {kShardingTarget, "LayoutConstraint",
                                               "annotate_device_placement", "Pin", "Unpin"};

bool calls(Operation *op, ArrayRef<StringLiteral> targets) {
  auto call = dyn_cast<CustomCallOp>(op);
  return call && llvm::is_contained(targets, call.getCallTargetName());
}

/// A name alone proves nothing, since anyone may write a composite or a custom call.
bool isUnaryOnOneType(Operation *op) {
  return op->getNumOperands() == 1 && op->getOperandTypes() == op->getResultTypes();
}

} // namespace

StringRef meaningOf(Operation *op) {
  StringRef own = op->getName().getStringRef(), spelling = own;
  // Artifacts hold CHLO ops as composites of their names.
  if (auto composite = dyn_cast<CompositeOp>(op)) {
    StringRef name = composite.getName();
    bool fits = llvm::is_contained(kChloOfOtherForms, name) ? op->getNumOperands() != 0
                                                            : isUnaryOnOneType(op);
    return name.starts_with("chlo.") && fits ? name : own;
  }
  if (auto call = dyn_cast<CustomCallOp>(op)) {
    if (!isUnaryOnOneType(op) || call.getHasSideEffect())
      return own;
    spelling = call.getCallTargetName();
  }
  StringRef meant = meaningOfTarget(spelling);
  return meant.empty() ? own : meant;
}

StringRef meaningOfTarget(StringRef target) {
  for (auto [written, meant] : kSpellings)
    if (written == target)
      return meant;
  return {};
}

SmallVector<StringRef, 2> otherSpellings(StringRef name) {
  SmallVector<StringRef, 2> spellings;
  for (auto [written, meant] : kSpellings)
    if (meant == name)
      spellings.push_back(written);
  return spellings;
}

bool isMarker(Operation *op) { return calls(op, kMarkerTargets); }

bool isIdentityCall(Operation *op) { return isMarker(op) || calls(op, kPlacementTargets); }

} // namespace hlokit
