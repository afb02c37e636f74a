#include "hlokit/composite/Passes.h"
#include "hlokit/composite/raise/Raise.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hlokit {

#define GEN_PASS_DEF_RAISECOMPOSITESPASS
#include "hlokit/composite/Passes.h.inc"

namespace {

class RaiseComposites : public impl::RaiseCompositesPassBase<RaiseComposites> {
public:
  using RaiseCompositesPassBase::RaiseCompositesPassBase;

  LogicalResult initialize(MLIRContext *context) override {
    options = {{}, explain};
    if (only.empty())
      options.operations.insert_range(raising::operationNames);
    return success(succeeded(select(context, only, true)) &&
                   succeeded(select(context, except, false)));
  }

  void runOnOperation() override {
    getOperation().walk([&](ModuleOp module) { raising::raiseOperations(module, options); });
  }

private:
  LogicalResult select(MLIRContext *context, ArrayRef<std::string> names, bool isWanted) {
    for (StringRef name : names) {
      name.consume_front("hlokit.");
      if (!llvm::is_contained(raising::operationNames, name))
        return emitError(UnknownLoc::get(context), "cannot raise '")
               << name << "'; the operations are "
               << llvm::join(ArrayRef(raising::operationNames), ", ");
      if (isWanted)
        options.operations.insert(name);
      else
        options.operations.erase(name);
    }
    return success();
  }

  raising::RaiseOptions options;
};

} // namespace
} // namespace hlokit
