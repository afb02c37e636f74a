#include "hlokit/rewrite/Shardings.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/analysis/Uses.h"
#include "hlokit/sdy/Meshes.h"
#include "hlokit/sdy/Ops.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace hlokit {
namespace {

/// The op whose results are just `values`, if it can carry attributes about them.
Operation *soleProducer(ValueRange values) {
  Operation *op = values.empty() ? nullptr : values.front().getDefiningOp();
  return op && llvm::equal(op->getResults(), values) &&
                 !isa_and_present<sdy::SdyDialect>(op->getDialect())
             ? op
             : nullptr;
}

/// The ops that nothing needs but `values`, which have no users yet.
SetVector<Operation *> opsMadeFor(ValueRange values) {
  SetVector<Operation *> made;
  DenseMap<Operation *, size_t> usesLeft;
  for (Value value : values)
    if (Operation *op = value.getDefiningOp(); op && op->use_empty())
      made.insert(op);
  for (size_t next = 0; next < made.size(); ++next)
    forEachInput(made[next], [&](Value input) {
      Operation *source = input.getDefiningOp();
      if (!source)
        return;
      auto [left, isNew] = usesLeft.try_emplace(source);
      if (isNew)
        left->second = llvm::range_size(source->getUses());
      if (--left->second == 0)
        made.insert(source);
    });
  return made;
}

/// An op's own entries stand.
void addFrontendAttributes(Operation *op, Attribute said) {
  Attribute own = op->getDiscardableAttr(kFrontendAttributes);
  if (isa_and_present<DictionaryAttr>(own) && isa<DictionaryAttr>(said)) {
    NamedAttrList all(cast<DictionaryAttr>(said));
    for (NamedAttribute entry : cast<DictionaryAttr>(own))
      all.set(entry.getName(), entry.getValue());
    own = all.getDictionary(op->getContext());
  }
  op->setDiscardableAttr(kFrontendAttributes, own ? own : said);
}

/// Puts a sharding on the op that gives `values`, if that changes nothing for anyone else.
bool placeOnProducer(ValueRange values, StringRef name, Attribute said) {
  Operation *producer = soleProducer(values);
  Attribute own = producer ? producer->getDiscardableAttr(name) : nullptr;
  if (own || !producer || !producer->use_empty())
    return own == said;
  producer->setDiscardableAttr(name, said);
  return true;
}

SmallVector<Value> throughIdentity(OpBuilder &builder, Location location, ValueRange values,
                                   StringRef name, Attribute said) {
  Operation *identity;
  // XLA's own op for this takes one value. A barrier takes as many as the attribute speaks of.
  if (name == kMhloSharding && values.size() == 1)
    identity = stablehlo::CustomCallOp::create(
        builder, location, values.getTypes(), values,
        builder.getNamedAttr("call_target_name", builder.getStringAttr(kShardingTarget)));
  else
    identity = stablehlo::OptimizationBarrierOp::create(builder, location, values);
  identity->setDiscardableAttr(name, said);
  return identity->getResults();
}

SmallVector<Value> carry(OpBuilder &builder, Location location, DictionaryAttr said,
                         SmallVector<Value> values) {
  if (Attribute frontend = said.get(kFrontendAttributes)) {
    SetVector<Operation *> made = opsMadeFor(values);
    made.remove_if(
        [](Operation *op) { return isa_and_present<sdy::SdyDialect>(op->getDialect()); });
    for (Operation *op : made)
      if (!isConstant(op) || llvm::is_contained(values, op->getResult(0)))
        addFrontendAttributes(op, frontend);
    if (made.empty())
      values = throughIdentity(builder, location, values, kFrontendAttributes, frontend);
  }
  if (Attribute old = said.get(kMhloSharding); old && !placeOnProducer(values, kMhloSharding, old))
    values = throughIdentity(builder, location, values, kMhloSharding, old);
  if (auto all = said.getAs<sdy::TensorShardingPerValueAttr>(kSdySharding);
      all && !placeOnProducer(values, kSdySharding, all))
    for (auto [value, sharding] : llvm::zip(values, all.getShardings()))
      if (sdy::shardingOf(value) != sharding)
        value = sdy::ShardingConstraintOp::create(builder, location, value, sharding);
  return values;
}

/// Null if no value has a sharding. The others are left open.
Attribute shardingsOf(ValueRange values) {
  auto shardings = llvm::map_to_vector(
      values, [](Value value) { return isa<OpResult>(value) ? sdy::shardingOf(value) : nullptr; });
  auto known = llvm::find_if(shardings, [](Attribute sharding) { return sharding; });
  if (known == shardings.end())
    return nullptr;
  MLIRContext *context = known->getContext();
  Attribute mesh = known->getMeshOrRef();
  for (auto [sharding, type] : llvm::zip(shardings, values.getTypes())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    // A mesh of one device says nothing of dimensions, and so cannot leave them open.
    if (sharding ? sharding.getMeshOrRef() != mesh : !tensor || known->getRank() == 0)
      return nullptr;
    if (!sharding)
      sharding = sdy::TensorShardingAttr::get(
          context, mesh,
          SmallVector<sdy::DimensionShardingAttr>(
              tensor.getRank(), sdy::DimensionShardingAttr::get(context, {}, /*is_closed=*/false)));
  }
  return sdy::TensorShardingPerValueAttr::get(context, shardings);
}

} // namespace

SmallVector<Value> carryAnnotations(OpBuilder &builder, Operation *op, ValueRange values) {
  assert(values.size() == op->getNumResults());
  if (values.empty() || !isAnnotated(op))
    return values;
  return carry(builder, op->getLoc(), op->getDiscardableAttrDictionary(), values);
}

Value carryAnnotations(OpBuilder &builder, DictionaryAttr said, Value value) {
  if (!said)
    return value;
  // An op has a list of shardings, where an argument or a result has one.
  NamedAttrList asOfAnOp(said);
  if (auto sharding = said.getAs<sdy::TensorShardingAttr>(kSdySharding))
    asOfAnOp.set(kSdySharding, sdy::TensorShardingPerValueAttr::get(said.getContext(), sharding));
  return carry(builder, value.getLoc(), asOfAnOp.getDictionary(said.getContext()), {value})[0];
}

void replaceKeepingAnnotations(RewriterBase &rewriter, Operation *op, ValueRange values) {
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(op, carryAnnotations(rewriter, op, values));
}

NamedAttrList hoistAnnotations(Block &decomposition) {
  ValueRange results = decomposition.back().getOperands();
  NamedAttrList hoisted;
  Operation *producer =
      results.empty() ? decomposition.back().getPrevNode() : soleProducer(results);
  if (producer && isAnnotated(producer) && producer->getNumResults() == results.size()) {
    // XLA's op for a sharding needs its attribute, and so does a trace of Shardy's propagation.
    bool mayMove = !results.empty() && !isIdentityCall(producer) &&
                   !producer->hasAttr("sdy.propagation_edges");
    for (StringRef name : kAnnotations)
      if (Attribute said = producer->getDiscardableAttr(name)) {
        hoisted.set(name, said);
        if (mayMove && name != kFrontendAttributes)
          producer->removeDiscardableAttr(name);
      }
  }
  if (!hoisted.get(kSdySharding))
    if (Attribute shardings = shardingsOf(results))
      hoisted.set(kSdySharding, shardings);
  return hoisted;
}

} // namespace hlokit
