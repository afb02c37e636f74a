#include "hlokit/io/Program.h"

#include "hlokit/io/Registration.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace hlokit {

LogicalResult runPipeline(ModuleOp module, StringRef pipeline) {
  static std::once_flag registered;
  std::call_once(registered, registerPasses);

  pipeline = pipeline.trim();
  if (pipeline.ends_with(")") && pipeline.consume_front("builtin.module("))
    pipeline = pipeline.drop_back();
  auto passes = PassManager::on<ModuleOp>(module.getContext(), PassManager::Nesting::Implicit);
  std::string fault;
  llvm::raw_string_ostream faultStream(fault);
  // The parser needs the text to end in a null character.
  if (failed(parsePassPipeline(pipeline.str(), passes, faultStream)))
    return emitError(UnknownLoc::get(module.getContext()))
           << "invalid pass pipeline: " << StringRef(fault).rtrim();
  return passes.run(module);
}

} // namespace hlokit
