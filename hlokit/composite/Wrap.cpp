#include "hlokit/composite/Passes.h"
#include "hlokit/ir/Annotations.h"

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOWRAPINCOMPOSITEPASS
#include "hlokit/composite/Passes.h.inc"

namespace {

CompositeInfo describe(Operation *op, const NamedAttrList &attributes, int32_t version) {
  return {op->getName().getStringRef().str(), attributes, version};
}

/// Where the results lie is said of the composite itself, and is nothing for its kernel to read.
NamedAttrList kernelAttributes(Operation *op) {
  NamedAttrList attributes(op->getAttrDictionary());
  for (StringRef name : kAnnotations)
    attributes.erase(name);
  attributes.erase(kSdyShardingRule);
  return attributes;
}

StringRef nearestOpName(MLIRContext *context, StringRef name) {
  auto distance = [&](RegisteredOperationName op) {
    StringRef candidate = name.contains('.') ? op.getStringRef() : op.stripDialect();
    return std::tuple(candidate.edit_distance(name), op.getDialectNamespace() != "stablehlo",
                      !candidate.starts_with(name));
  };
  return llvm::min_element(context->getRegisteredOperations(),
                           [&](auto a, auto b) { return distance(a) < distance(b); })
      ->getStringRef();
}

LogicalResult checkOpName(MLIRContext *context, StringRef name) {
  auto error = [&] { return emitError(UnknownLoc::get(context), "op-names: '") << name << "' "; };
  bool isKnownDialect = context->getOrLoadDialect(name.split('.').first);
  auto op = RegisteredOperationName::lookup(name, context);
  if (!op) {
    if (!isKnownDialect && name.contains('.') && context->allowsUnregisteredDialects())
      return success();
    return error() << "is not an op; did you mean '" << nearestOpName(context, name) << "'?";
  }
  if (op->hasTrait<OpTrait::IsTerminator>())
    return error() << "is a terminator, which cannot be wrapped";
  // A partitioner would not find Shardy's ops in a composite.
  if (op->hasInterface<SymbolOpInterface>() || op->getDialectNamespace() == "sdy" ||
      name == CompositeOp::getOperationName())
    return error() << "cannot be wrapped";
  return success();
}

/// The op that is all a function does, or null.
Operation *soleOp(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return nullptr;
  auto ops = function.front().without_terminator();
  if (llvm::hasSingleElement(ops))
    return &*ops.begin();
  auto work = llvm::make_filter_range(ops, [](Operation &op) { return !isConstant(&op); });
  return llvm::hasSingleElement(work) ? &*work.begin() : nullptr;
}

bool hasScalarBody(Operation *op) {
  return op->getNumRegions() != 0 &&
         isa_and_present<stablehlo::StablehloDialect>(op->getDialect()) &&
         !isa<stablehlo::WhileOp, stablehlo::IfOp, stablehlo::CaseOp>(op);
}

class WrapInComposite : public impl::StablehloWrapInCompositePassBase<WrapInComposite> {
public:
  using StablehloWrapInCompositePassBase::StablehloWrapInCompositePassBase;
  explicit WrapInComposite(CompositeSelector selector) : selector(std::move(selector)) {}

  LogicalResult initialize(MLIRContext *context) override {
    for (const std::string &name : opNamesOption) {
      if (failed(checkOpName(context, name)))
        return failure();
      named.insert(OperationName(name, context));
    }
    return success();
  }

  void runOnOperation() override {
    getOperation().walk([&](ModuleOp module) { wrapIn(module); });
  }

private:
  std::optional<CompositeInfo> select(Operation *op) {
    if (op->hasTrait<OpTrait::IsTerminator>() || isa<CompositeOp>(op))
      return std::nullopt;
    if (selector)
      return selector(op);
    if (!named.contains(op->getName()))
      return std::nullopt;
    CompositeInfo info = describe(op, kernelAttributes(op), versionOption);
    if (!namespaceOption.empty())
      info.name = (namespaceOption + "." + op->getName().stripDialect()).str();
    return info;
  }

  void wrapIn(ModuleOp module) {
    DenseSet<StringAttr> decompositions;
    module.walk(
        [&](CompositeOp op) { decompositions.insert(op.getDecompositionAttr().getAttr()); });

    Outliner outliner(module);
    for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      Operation *sole =
          decompositions.contains(function.getSymNameAttr()) ? soleOp(function) : nullptr;
      if (sole && select(sole))
        continue;
      // Constants go last, so that the regions that capture one still get a copy of it.
      for (bool constants : {false, true})
        function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
          if (op != sole && isConstant(op) == constants)
            if (std::optional<CompositeInfo> info = select(op)) {
              outliner.wrap(op, *info);
              return WalkResult::skip();
            }
          // An asynchronous op must hold its collective directly.
          bool isClosed = isa<stablehlo::AsyncStartOp>(op) || (skipReducers && hasScalarBody(op));
          return isClosed ? WalkResult::skip() : WalkResult::advance();
        });
    }
  }

  CompositeSelector selector;
  DenseSet<OperationName> named;
};

} // namespace

std::unique_ptr<OperationPass<ModuleOp>>
createStablehloWrapInCompositePass(CompositeSelector select) {
  return std::make_unique<WrapInComposite>(std::move(select));
}

std::unique_ptr<OperationPass<ModuleOp>>
createStablehloWrapInCompositePass(std::function<bool(Operation *)> shouldWrap,
                                   int32_t compositeVersion) {
  return createStablehloWrapInCompositePass(
      [=, shouldWrap = std::move(shouldWrap)](Operation *op) -> std::optional<CompositeInfo> {
        if (!shouldWrap(op))
          return std::nullopt;
        return describe(op, kernelAttributes(op), compositeVersion);
      });
}

std::unique_ptr<OperationPass<ModuleOp>>
createStablehloWrapInCompositePass(const CompositeAttributeProviderMap &providers,
                                   int32_t compositeVersion) {
  return createStablehloWrapInCompositePass([=](Operation *op) -> std::optional<CompositeInfo> {
    auto provider = providers.find(op->getName().getTypeID());
    if (provider == providers.end())
      return std::nullopt;
    std::optional<NamedAttrList> attributes = provider->second(op);
    if (!attributes)
      return std::nullopt;
    return describe(op, *attributes, compositeVersion);
  });
}

CompositeOp wrapOperationInComposite(OpBuilder &builder, Operation *op,
                                     const NamedAttrList &attributes, int32_t compositeVersion,
                                     ModuleOp module) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(op);
  return Outliner(module).copyIntoComposite(builder, op,
                                            describe(op, attributes, compositeVersion));
}

} // namespace hlokit
