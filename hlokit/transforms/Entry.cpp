#include "hlokit/transforms/Entry.h"

#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/ir/ExportedCall.h"
#include "hlokit/rewrite/Builder.h"
#include "hlokit/support/OtherDialects.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/Platforms.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace hlokit {
namespace {

Value makeHiddenArgument(TensorBuilder &builder, Type type, int64_t platformIndex) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return builder.emit<stablehlo::AfterAllOp>(type, ValueRange());
  if (tensor.getRank() != 0)
    return builder.zeros(tensor.getElementType(), {0});
  return builder.splat(builder.getIntegerAttr(tensor.getElementType(), platformIndex), {});
}

BitVector firstOf(unsigned count, unsigned total) { return BitVector(total).set(0, count); }

} // namespace

LogicalResult makeEntryMain(ModuleOp module) {
  FailureOr<func::FuncOp> entry = findEntryFunction(module);
  HLOKIT_TRY(entry);
  entry->setName("main");
  entry->setPublic();
  dropOtherAttributes(module);
  return success();
}

LogicalResult fixInputShapes(ModuleOp module, ArrayRef<std::vector<int64_t>> shapes) {
  FailureOr<func::FuncOp> entry = findEntryFunction(module);
  HLOKIT_TRY(entry);
  SmallVector<Type> types;
  for (auto [type, shape] : llvm::zip(entry->getArgumentTypes(), shapes))
    types.push_back(isa<TensorType>(type) ? RankedTensorType::get(shape, getElementTypeOrSelf(type))
                                          : type);
  auto passes = PassManager::on<ModuleOp>(module.getContext(), PassManager::Nesting::Implicit);
  passes.addPass(createStablehloRefineArgumentsPass(types));
  passes.addPass(createStablehloRefineShapesPass());
  passes.addPass(createStablehloCanonicalizeDynamismPass());
  passes.addPass(createStablehloCheckShapeAssertionsPass());
  return passes.run(module);
}

LogicalResult bindHiddenArguments(ModuleOp module, StringRef platform) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  std::optional<ExportedCall> call = main ? ExportedCall::of(main) : std::nullopt;
  if (!call || call->hiddenArguments(main) == 0)
    return success();
  if (!SymbolTable::symbolKnownUseEmpty(main, module))
    return main.emitError("the @main of an Exported must not be called within its program");
  unsigned hidden = call->hiddenArguments(main), tokens = hidden - call->takesPlatform();
  const StringRef *found = llvm::find(call->platforms, platform);
  int64_t index = found == call->platforms.end() ? 0 : found - call->platforms.begin();

  TensorBuilder builder(main.getLoc(), &main.front(), main.front().begin());
  for (BlockArgument argument : main.getArguments().take_front(hidden))
    argument.replaceAllUsesWith(makeHiddenArgument(builder, argument.getType(), index));
  for (Block &block : main)
    if (Operation *exit = block.getTerminator(); exit->getNumSuccessors() == 0)
      exit->eraseOperands(0, tokens);
  HLOKIT_TRY(main.eraseArguments(firstOf(hidden, main.getNumArguments())));
  HLOKIT_TRY(main.eraseResults(firstOf(tokens, main.getNumResults())));
  bool hadPlatforms = call->takesPlatform();
  call->platforms.clear();
  call->record(main);
  return hadPlatforms ? dropOtherPlatforms(module) : success();
}

} // namespace hlokit
