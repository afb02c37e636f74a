#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/rewrite/Retype.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/shapes/Types.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOREFINEARGUMENTSPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct RefineArguments : impl::StablehloRefineArgumentsPassBase<RefineArguments> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<func::FuncOp> entry = findEntryFunction(getOperation());
    if (failed(entry) || failed(refine(*entry)))
      signalPassFailure();
  }

  LogicalResult refine(func::FuncOp entry) {
    // The option is split at every comma, also at those inside a type.
    std::string listed = llvm::join(types, ",");
    auto refined =
        dyn_cast_if_present<TupleType>(parseType("tuple<" + listed + ">", &getContext()));
    if (!refined)
      return emitError(entry.getLoc(), "'types' must be a list of types, but is '")
             << listed << "'";
    if (entry.isExternal())
      return emitError(entry.getLoc(), "the entry function has no body");
    if (refined.size() != entry.getNumArguments())
      return emitError(entry.getLoc(), "@") << entry.getName() << " has " << entry.getNumArguments()
                                            << " arguments, but 'types' lists " << refined.size();
    for (auto [argument, type] : llvm::zip(entry.getArguments(), refined))
      if (!shapes::refines(type, argument.getType()))
        return emitError(entry.getLoc(), "argument ")
               << argument.getArgNumber() << " of type " << argument.getType()
               << " cannot be refined to " << type;

    auto builder = OpBuilder::atBlockBegin(&entry.front());
    for (auto [argument, type] : llvm::zip(entry.getArguments(), refined)) {
      Type declared = argument.getType();
      SmallVector<OpOperand *> uses(llvm::make_pointer_range(argument.getUses()));
      argument.setType(type);
      Value asDeclared = uses.empty() ? argument : retype(builder, argument, declared);
      for (OpOperand *use : uses)
        use->set(asDeclared);
    }
    entry.setType(builder.getFunctionType(refined.getTypes(), entry.getResultTypes()));
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createStablehloRefineArgumentsPass(TypeRange types) {
  StablehloRefineArgumentsPassOptions options;
  for (Type type : types)
    llvm::raw_string_ostream(options.types.emplace_back()) << type;
  return createStablehloRefineArgumentsPass(options);
}

} // namespace hlokit
