#include "hlokit/portable/ArgumentNames.h"

#include "hlokit/ir/Annotations.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace hlokit {
namespace {

bool isNamedOnlyInLocation(BlockArgument argument) {
  auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return isa<NameLoc>(argument.getLoc()) &&
         !function.getArgAttr(argument.getArgNumber(), kArgumentName);
}

bool losesNames(func::FuncOp function) {
  return function.isPublic() && llvm::any_of(function.getArguments(), isNamedOnlyInLocation);
}

struct KeepArgumentNames : PassWrapper<KeepArgumentNames, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(KeepArgumentNames)

  void runOnOperation() override {
    if (auto module = dyn_cast<ModuleOp>(getOperation()))
      keepArgumentNames(module);
    // This also spares the module another verification.
    markAllAnalysesPreserved();
  }
};

} // namespace

bool hasNamesOnlyInLocations(ModuleOp module) {
  return llvm::any_of(module.getOps<func::FuncOp>(), losesNames);
}

void keepArgumentNames(ModuleOp module) {
  for (func::FuncOp function : llvm::make_filter_range(module.getOps<func::FuncOp>(), losesNames)) {
    // Setting them one by one would copy the whole list each time.
    auto attributes = llvm::map_to_vector(function.getArguments(), [&](BlockArgument argument) {
      NamedAttrList own(function.getArgAttrDict(argument.getArgNumber()));
      if (isNamedOnlyInLocation(argument))
        own.set(kArgumentName, cast<NameLoc>(argument.getLoc()).getName());
      return own.getDictionary(module.getContext());
    });
    function.setAllArgAttrs(attributes);
  }
}

std::unique_ptr<Pass> createKeepArgumentNamesPass() {
  return std::make_unique<KeepArgumentNames>();
}

} // namespace hlokit
