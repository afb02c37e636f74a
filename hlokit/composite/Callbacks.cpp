#include "hlokit/composite/Callbacks.h"

#include "hlokit/composite/Passes.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/portable/Copy.h"
#include "hlokit/rewrite/Functions.h"
#include "hlokit/rewrite/Import.h"
#include "hlokit/rewrite/Retype.h"
#include "hlokit/rewrite/Shardings.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit {
namespace {

/// A module to change, and for each of its ops the one that it was copied from.
struct WorkingCopy {
  explicit WorkingCopy(ModuleOp original) {
    IRMapping copies;
    module = cast<ModuleOp>(original->clone(copies));
    originals.reserve(copies.getOperationMap().size());
    for (auto [from, to] : copies.getOperationMap())
      originals[to] = from;
  }

  OwningOpRef<ModuleOp> module;
  DenseMap<Operation *, Operation *> originals;
};

/// A partitioner would not find Shardy's ops in another function.
bool mustStayInPlace(OperationName name) {
  return name.hasTrait<OpTrait::IsTerminator>() || name.hasInterface<SymbolOpInterface>() ||
         name.getDialectNamespace() == "sdy";
}

/// Whether every value of the type `given` is one of the type `taken`.
bool alwaysFits(Type given, Type taken) {
  auto from = dyn_cast<RankedTensorType>(given), to = dyn_cast<RankedTensorType>(taken);
  if (!from || !to)
    return given == taken;
  return from.getElementType() == to.getElementType() &&
         llvm::equal(stablehlo::extentsOf(from), stablehlo::extentsOf(to),
                     [](stablehlo::Extent a, stablehlo::Extent b) {
                       if (b.isStatic())
                         return a.size == b.size;
                       return b.limit() == stablehlo::kDynamic ||
                              (a.limit() != stablehlo::kDynamic && a.limit() <= b.limit());
                     });
}

LogicalResult checkSignature(Operation *op, StringRef name, func::FuncOp function) {
  auto mayFit = [](Type a, Type b) { return alwaysFits(a, b) || alwaysFits(b, a); };
  if (llvm::equal(op->getOperandTypes(), function.getArgumentTypes(), alwaysFits) &&
      llvm::equal(op->getResultTypes(), function.getResultTypes(), mayFit))
    return success();
  return emitError(op->getLoc()) << "cannot replace " << name << ", which has the type "
                                 << FunctionType::get(op->getContext(), op->getOperandTypes(),
                                                      op->getResultTypes())
                                 << ", with a module of the type " << function.getFunctionType();
}

class Replacer {
public:
  Replacer(WorkingCopy &copy, ModuleOp scope, StringRef name,
           function_ref<FailureOr<ModuleOp>(Operation *)> provide)
      : copy(copy), name(name), provide(provide), sweeper(scope), symbols(scope),
        importer(symbols) {}

  /// Callers come before their callees, so what only a replaced composite held is not asked about.
  LogicalResult run() {
    DenseSet<Operation *> mayGo;
    for (func::FuncOp function : symbols.getOp()->getRegion(0).getOps<func::FuncOp>()) {
      own.insert(function);
      if (function.isPrivate() && sweeper.isReferenced(function))
        mayGo.insert(function);
    }
    return rewriteLiveFunctions(symbols, mayGo, [&](func::FuncOp function) {
      return own.contains(function) ? replaceIn(function) : success();
    });
  }

private:
  LogicalResult replaceIn(func::FuncOp function) {
    WalkResult result = function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto composite = dyn_cast<CompositeOp>(op);
      if (op->getName().getStringRef() != name && !(composite && composite.getName() == name))
        return WalkResult::advance();
      FailureOr<func::FuncOp> replacement = replacementFor(copy.originals.at(op));
      if (failed(replacement))
        return WalkResult::interrupt();
      if (!*replacement)
        return WalkResult::advance();
      call(*replacement, op);
      return WalkResult::skip();
    });
    return failure(result.wasInterrupted());
  }

  /// Where an op lies and how it is sharded do not make it another.
  static DictionaryAttr meaningfulAttributes(Operation *op) {
    NamedAttrList attributes(op->getAttrDictionary());
    for (StringRef annotation : kAnnotations)
      attributes.erase(annotation);
    return attributes.getDictionary(op->getContext());
  }

  FailureOr<func::FuncOp> replacementFor(Operation *op) {
    llvm::hash_code inside(0);
    for (Region &region : op->getRegions())
      region.walk([&](Operation *each) {
        inside = llvm::hash_combine(inside, each->getName(), each->getAttrDictionary());
      });
    Type type = FunctionType::get(op->getContext(), op->getOperandTypes(), op->getResultTypes());
    auto &alike = answers[{meaningfulAttributes(op), type, size_t(inside)}];
    for (auto [other, answer] : alike)
      if (llvm::equal(op->getRegions(), other->getRegions(), [](Region &a, Region &b) {
            return OperationEquivalence::isRegionEquivalentTo(
                &a, &b, OperationEquivalence::IgnoreLocations);
          }))
        return answer;
    FailureOr<func::FuncOp> answer = ask(op);
    if (succeeded(answer))
      alike.emplace_back(op, *answer);
    return answer;
  }

  FailureOr<func::FuncOp> ask(Operation *op) {
    FailureOr<ModuleOp> given = provide(op);
    HLOKIT_TRY(given);
    if (!*given)
      return func::FuncOp();
    OwningOpRef<ModuleOp> module = copyToContext(*given, op->getContext());
    if (!module)
      return failure();
    FailureOr<func::FuncOp> entry = findEntryFunction(*module);
    if (failed(entry) || failed(checkSignature(op, name, *entry)))
      return failure();
    return importer.import(*entry, (name + ".replacement").str());
  }

  void call(func::FuncOp function, Operation *op) {
    retypeOperands(op, function.getArgumentTypes());
    OpBuilder builder(op);
    SmallVector<Value> results =
        func::CallOp::create(builder, op->getLoc(), function, op->getOperands()).getResults();
    for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
      result = retype(builder, result, type);
    // With no result to carry them, they are said of the call.
    if (results.empty())
      for (StringRef annotation : kAnnotations)
        if (Attribute said = op->getDiscardableAttr(annotation))
          op->getPrevNode()->setDiscardableAttr(annotation, said);
    op->replaceAllUsesWith(carryAnnotations(builder, op, results));
    op->erase();
  }

  WorkingCopy &copy;
  StringRef name;
  function_ref<FailureOr<ModuleOp>(Operation *)> provide;
  FunctionSweeper sweeper;
  SymbolTable symbols;
  FunctionImporter importer;
  DenseSet<Operation *> own;
  DenseMap<std::tuple<Attribute, Type, size_t>,
           SmallVector<std::pair<Operation *, func::FuncOp>, 1>>
      answers;
};

LogicalResult checkReplacedName(ModuleOp module, StringRef name) {
  MLIRContext *context = module.getContext();
  auto refuse = [&] { return emitError(UnknownLoc::get(context), "cannot replace '") << name; };
  auto isNamed = [&](CompositeOp op) { return WalkResult(failure(op.getName() == name)); };
  if (std::optional<RegisteredOperationName> op = RegisteredOperationName::lookup(name, context))
    return mustStayInPlace(*op) ? refuse() << "': no call can stand in for it" : success();
  bool looksLikeOp = !name.contains('.') || name.starts_with("stablehlo.");
  if (looksLikeOp && !module.walk(isNamed).wasInterrupted())
    return refuse() << "': it is no op, and no composite has that name";
  return success();
}

} // namespace

OwningOpRef<ModuleOp>
wrapChosenOps(ModuleOp module,
              function_ref<FailureOr<std::optional<CompositeInfo>>(Operation *)> choose) {
  WorkingCopy copy(module);
  bool hasFailed = false;
  PassManager passes(module.getContext());
  passes.addPass(
      createStablehloWrapInCompositePass([&](Operation *op) -> std::optional<CompositeInfo> {
        if (hasFailed || mustStayInPlace(op->getName()))
          return std::nullopt;
        FailureOr<std::optional<CompositeInfo>> info = choose(copy.originals.at(op));
        if (succeeded(info) && *info && !CompositeOp::isValidName((*info)->name))
          info = op->emitOpError("cannot be wrapped as '")
                 << (*info)->name << "': a composite's name needs a namespace, as in acme.matmul";
        hasFailed = failed(info);
        return hasFailed ? std::nullopt : *info;
      }));
  return succeeded(passes.run(*copy.module)) && !hasFailed ? std::move(copy.module) : nullptr;
}

OwningOpRef<ModuleOp> replaceNamedOps(ModuleOp module, StringRef name,
                                      function_ref<FailureOr<ModuleOp>(Operation *)> provide) {
  if (failed(checkReplacedName(module, name)))
    return nullptr;
  WorkingCopy copy(module);
  WalkResult result = copy.module->walk(
      [&](ModuleOp scope) -> WalkResult { return Replacer(copy, scope, name, provide).run(); });
  return !result.wasInterrupted() && succeeded(verify(*copy.module)) ? std::move(copy.module)
                                                                     : nullptr;
}

} // namespace hlokit
