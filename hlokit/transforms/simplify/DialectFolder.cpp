// The ops' own folders, which `--canonicalize`, `--inline` and `createOrFold` call.

#include "hlokit/chlo/Ops.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/transforms/Folders.h"
#include "hlokit/transforms/simplify/Folder.h"
#include "hlokit/transforms/simplify/Identities.h"
#include "mlir/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace simplify {
namespace {

struct DialectFolder : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  LogicalResult fold(Operation *op, ArrayRef<Attribute>,
                     SmallVectorImpl<OpFoldResult> &results) const final {
    if (op->getNumResults() != 1 || op->getNumRegions() != 0 || isAnnotated(op) ||
        computesQuantized(op))
      return failure();
    OpFoldResult found = foldIdentity(op);
    // Nobody has asked for these folds, so they stay cheap and never make a program larger.
    if (!found && !isQuantized(op->getResult(0).getType()))
      for (Attribute constant :
           foldConstants(op, {.elementLimit = 1024, .mayGrowConstants = false}))
        found = constant;
    if (found)
      results.push_back(found);
    return success(bool(found));
  }

  // Back ends take a reducer, a comparator or a composite's region as a function of its own, so
  // its constants stay inside.
  bool shouldMaterializeInto(Region *region) const final {
    return !isa<CaseOp, IfOp, WhileOp>(region->getParentOp());
  }
};

} // namespace
} // namespace simplify

void registerFolders(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, StablehloDialect *dialect) {
    dialect->addInterfaces<simplify::DialectFolder>();
  });
  registry.addExtension(+[](MLIRContext *, chlo::ChloDialect *dialect) {
    dialect->addInterfaces<simplify::DialectFolder>();
  });
}

} // namespace hlokit
