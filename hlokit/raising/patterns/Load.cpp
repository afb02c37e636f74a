#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/portable/Copy.h"
#include "hlokit/portable/Forms.h"
#include "hlokit/raising/Constraints.h"
#include "hlokit/raising/OpenCalls.h"
#include "hlokit/raising/Patterns.h"
#include "hlokit/raising/patterns/Steps.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

constexpr size_t kMostOps = 500;

using PatternsBySize = std::multimap<size_t, UserPattern, std::greater<>>;

InFlightDiagnostic errorIn(func::FuncOp example) {
  return emitError(example.getLoc(), "pattern @") << example.getName() << " ";
}

/// Exporters call every entry function the same, so then the file gives the name.
FailureOr<CompositeInfo> describeExample(func::FuncOp example, StringRef fileName) {
  StringRef name = example.getName();
  if (name == "main" || name == "forward")
    name = fileName;
  if (auto given = example->getAttrOfType<StringAttr>("hlokit.name"))
    name = given;
  CompositeInfo info{name.contains('.') ? name.str() : ("user." + name).str()};
  if (!stablehlo::CompositeOp::isValidName(info.name))
    return emitError(example.getLoc(), "'")
           << info.name << "' cannot be the name of a composite; one like 'acme.gelu' can";
  if (auto attributes = example->getAttrOfType<DictionaryAttr>("hlokit.attributes"))
    info.attributes = attributes;
  if (auto version = example->getAttrOfType<IntegerAttr>("hlokit.version"))
    info.version = version.getValue().getLimitedValue(INT32_MAX);
  return info;
}

/// Inlines the calls, and takes out the sharding constraints.
LogicalResult makePlain(func::FuncOp example, const SymbolTable &symbols) {
  if (!example.getBody().hasOneBlock() || example.getNumResults() == 0)
    return errorIn(example) << "needs a body of one block, and a result";
  Callees callees(symbols);
  if (Callees::Summary summary = callees.summarize(example);
      summary.hasEffects || summary.recursive)
    return errorIn(example) << "must have no side effects and no recursion";
  for (bool isChanged = true; std::exchange(isChanged, false);) {
    SmallVector<func::CallOp> calls;
    example.walk([&](func::CallOp call) { calls.push_back(call); });
    int64_t budget = 100 * kMostOps;
    for (func::CallOp call : calls) {
      func::FuncOp callee = callees.calleeOf(call);
      if (!callee || !canCross(callee, callees, Crossing::Functions))
        continue;
      SmallVector<Operation *> copies;
      call.replaceAllUsesWith(copyCallee(call, callees, copies));
      call.erase();
      isChanged = true;
      budget -= copies.size();
      if (budget < 0)
        return errorIn(example) << "has more than " << kMostOps << " ops";
    }
  }
  return success();
}

LogicalResult checkCaptures(func::FuncOp example, NamedAttrList taken) {
  using namespace stablehlo::Elements;
  for (BlockArgument argument : example.getArguments()) {
    unsigned number = argument.getArgNumber();
    if (!example.getArgAttr(number, "hlokit.attribute"))
      continue;
    StringAttr name = capturedName(argument);
    if (!name || name.empty() || taken.set(name, name))
      return errorIn(example) << "needs a name of its own in the hlokit.attribute of argument "
                              << number;
    if (!stablehlo::isTensorOf(argument.getType(), Bool | Integer | Float, 0))
      return errorIn(example) << "can only make an attribute of a scalar, but argument " << number
                              << " is " << argument.getType();
  }
  return success();
}

/// The number of ops that an occurrence has to match.
FailureOr<size_t> checkExample(func::FuncOp example) {
  SmallVector<Value> pending(example.front().getTerminator()->getOperands());
  for (Value result : pending)
    if (Operation *op = sourcesOf(result).back().getDefiningOp(); !op || isConstant(op))
      return errorIn(example) << "has a result that only rearranges an argument or a constant";
  DenseSet<Value> seen;
  while (!pending.empty()) {
    Value value = sourcesOf(pending.pop_back_val()).back();
    if (!seen.insert(value).second)
      continue;
    if (seen.size() > kMostOps)
      return errorIn(example) << "has more than " << kMostOps << " ops";
    if (!isa<RankedTensorType>(value.getType()))
      return errorIn(example) << "may only hold ranked tensors, but has " << value.getType();
    if (Operation *op = value.getDefiningOp())
      pending.append(stepOf(op).operands);
  }
  for (BlockArgument argument : example.getArguments())
    if (!seen.contains(argument))
      return errorIn(example) << "does not use argument " << argument.getArgNumber();
  return seen.size();
}

LogicalResult addPatterns(OwningOpRef<ModuleOp> owned, StringRef fileName, Location location,
                          PatternsBySize &bySize) {
  auto module = std::make_shared<OwningOpRef<ModuleOp>>(std::move(owned));
  HLOKIT_TRY(catalogue::verifyAll(**module));
  (*module)->walk([](Operation *op) {
    if (isShardingConstraint(op)) {
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
      op->erase();
    }
  });
  SymbolTable symbols(**module);
  size_t earlier = bySize.size();
  for (auto example : (*module)->getOps<func::FuncOp>()) {
    if (!example.isPublic())
      continue;
    HLOKIT_TRY(makePlain(example, symbols));
    FailureOr<size_t> size = checkExample(example);
    HLOKIT_TRY(size);
    FailureOr<CompositeInfo> info = describeExample(example, fileName);
    HLOKIT_TRY(info);
    HLOKIT_TRY(checkCaptures(example, info->attributes));
    bySize.emplace(*size, UserPattern{*info, {example, module}});
  }
  if (bySize.size() == earlier)
    return emitError(location, "a file of patterns needs a public function");
  return success();
}

/// Writes into the module what a file of patterns would say itself.
LogicalResult label(ModuleOp module, const PatternModule &given) {
  Builder builder(module);
  for (auto example : module.getOps<func::FuncOp>()) {
    if (!example.isPublic())
      continue;
    if (!given.name.empty())
      example->setAttr("hlokit.name", builder.getStringAttr(given.name));
    for (const auto &[position, name] : given.captures) {
      if (position >= example.getNumArguments())
        return errorIn(example) << "has no argument " << position << " to capture";
      example.setArgAttr(position, "hlokit.attribute", builder.getStringAttr(name));
    }
  }
  return success();
}

} // namespace

FailureOr<std::vector<UserPattern>>
loadPatterns(ArrayRef<std::string> paths, ArrayRef<PatternModule> modules, MLIRContext *context) {
  PatternsBySize bySize;
  for (const std::string &path : paths) {
    OwningOpRef<ModuleOp> file = loadProgram(path, context);
    if (!file)
      return failure();
    HLOKIT_TRY(addPatterns(std::move(file), llvm::sys::path::stem(path),
                           FileLineColLoc::get(context, path, 1, 1), bySize));
  }
  for (const PatternModule &given : modules) {
    OwningOpRef<ModuleOp> copy = copyToContext(given.module, context);
    if (!copy || failed(label(*copy, given)))
      return failure();
    Location location = copy->getLoc();
    StringRef name = copy->getName().value_or("pattern");
    name.consume_front("jit_");
    HLOKIT_TRY(addPatterns(std::move(copy), name, location, bySize));
  }
  auto sorted = llvm::make_second_range(bySize);
  return std::vector<UserPattern>(sorted.begin(), sorted.end());
}

void raiseWithinExamples(MutableArrayRef<UserPattern> patterns) {
  RaiseOptions all;
  for (const catalogue::Entry *entry : catalogue::entries())
    all.operations.insert(entry->name);
  DenseMap<ModuleOp, std::shared_ptr<OwningOpRef<ModuleOp>>> copies;
  SymbolTableCollection symbols;
  for (UserPattern &pattern : patterns) {
    ModuleOp module = **pattern.asWritten.module;
    auto &copy = copies[module];
    if (!copy) {
      copy = std::make_shared<OwningOpRef<ModuleOp>>(module.clone());
      raiseOperations(**copy, all);
    }
    auto example =
        symbols.getSymbolTable(**copy).lookup<func::FuncOp>(pattern.asWritten.function.getName());
    // An attention drops a mask that hides nothing, and with it perhaps an argument.
    if (llvm::none_of(example.getArguments(), [](Value each) { return each.use_empty(); }) &&
        llvm::any_of(example.getOps<stablehlo::CompositeOp>(), catalogue::isValid))
      pattern.onCatalogue = {example, copy};
  }
}

} // namespace hlokit::raising
