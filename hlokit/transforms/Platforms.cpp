#include "hlokit/transforms/Platforms.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/Patterns.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// With 64-bit types enabled, JAX narrows the index before it picks a branch.
LogicalResult foldConvertedIndex(ConvertOp op, PatternRewriter &rewriter) {
  APInt index;
  if (!isTensorOf(op.getType(), Elements::Signed, 0) ||
      !isTensorOf(op.getOperand().getType(), Elements::Signed, 0) ||
      !matchPattern(op.getOperand(), m_ConstantInt(&index)))
    return failure();
  index = index.sextOrTrunc(elementBits(op.getType()));
  rewriter.replaceOpWithNewOp<ConstantOp>(op, DenseElementsAttr::get(op.getType(), index));
  return success();
}

/// The constant that all of `users` pass at `position`, if they are calls and there is one.
Attribute passedByAll(ArrayRef<Operation *> users, unsigned position) {
  Attribute common;
  for (Operation *user : users) {
    Attribute passed;
    if (!isa<func::CallOp, CompositeOp>(user) || position >= user->getNumOperands() ||
        !matchPattern(user->getOperand(position), m_Constant(&passed)) ||
        (common && passed != common))
      return nullptr;
    common = passed;
  }
  return common;
}

/// Goes one call deeper, and says whether that changed anything.
bool passIndexOn(ModuleOp module) {
  SymbolTableCollection symbols;
  SymbolUserMap users(symbols, module);
  bool hasChanged = false;
  for (auto function : module.getOps<func::FuncOp>()) {
    for (BlockArgument argument : function.getArguments()) {
      unsigned position = argument.getArgNumber();
      auto role = function.getArgAttrOfType<StringAttr>(position, "jax.global_constant");
      if (function.isPublic() || argument.use_empty() || !role || role != "_platform_index")
        continue;
      if (Attribute index = passedByAll(users.getUsers(function), position)) {
        auto builder = OpBuilder::atBlockBegin(argument.getOwner());
        argument.replaceAllUsesWith(ConstantOp::create(builder, argument.getLoc(), index));
        hasChanged = true;
      }
    }
  }
  return hasChanged;
}

} // namespace

LogicalResult dropOtherPlatforms(ModuleOp module) {
  RewritePatternSet set(module.getContext());
  CaseOp::getCanonicalizationPatterns(set, module.getContext());
  set.add(foldConvertedIndex);
  FrozenRewritePatternSet patterns(std::move(set));
  do
    HLOKIT_TRY(applyPatterns(module, patterns));
  while (passIndexOn(module));
  return success();
}

} // namespace hlokit
