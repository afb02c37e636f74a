#include "hlokit/transforms/simplify/Handover.h"

#include "hlokit/analysis/Uses.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/transforms/simplify/Values.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

/// Points to a record of the op itself, such as where it came from, and so ends with the op.
constexpr StringLiteral kMetadataPayload = "xla_metadata_payload";

/// What both say; null if they disagree.
Attribute united(StringRef name, Attribute kept, Attribute added) {
  if (!kept || kept == added)
    return added;
  auto first = dyn_cast<DictionaryAttr>(kept), second = dyn_cast<DictionaryAttr>(added);
  if (name != kFrontendAttributes || !first || !second)
    return nullptr;
  NamedAttrList entries(first);
  for (NamedAttribute entry : second)
    if (Attribute earlier = entries.get(entry.getName()); !earlier)
      entries.push_back(entry);
    else if (earlier != entry.getValue() && entry.getName() != kMetadataPayload)
      return nullptr;
  return entries.getDictionary(kept.getContext());
}

/// Frontend attributes can say where an op runs, so they go on no other work than the op's own.
bool mayMarkNewOp(Operation *holder, Operation *op, ArrayRef<Operation *> built) {
  return llvm::count_if(built, std::not_fn(isConstant)) <= 1 &&
         (!op->hasAttr(kFrontendAttributes) || holder->getName() == op->getName() ||
          isConstant(holder) || movesElements(holder));
}

/// Other users must not be affected, and on a call or a collective a sharding means more.
bool mayMarkOldOp(Operation *holder, Operation *op) {
  return holder->getBlock() == op->getBlock() &&
         isa_and_present<StablehloDialect>(holder->getDialect()) &&
         !isa<CompositeOp, CustomCallOp>(holder) && isMemoryEffectFree(holder) &&
         llvm::all_of(holder->getUsers(), [&](Operation *user) { return user == op; });
}

/// An `mhlo.sharding` without its tile counts for dimensions of size 1.
std::string withoutUnitTiles(StringRef sharding, ArrayRef<int64_t> shape) {
  if (!sharding.consume_front("{devices=["))
    return sharding.str();
  auto [list, rest] = sharding.split(']');
  SmallVector<StringRef> counts;
  list.split(counts, ',');
  std::string kept;
  for (auto [index, tiles] : llvm::enumerate(counts))
    if (index >= shape.size() || shape[index] != 1 || tiles != "1")
      kept += (tiles + ",").str();
  return kept + rest.str();
}

} // namespace

bool handOverAttributes(Operation *op, ValueRange values, ArrayRef<Operation *> built,
                        RewriterBase &rewriter) {
  Operation *holder = values.front().getDefiningOp();
  bool isNew = llvm::is_contained(built, holder);
  if (isNew && holder->getName() == op->getName())
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      if (attribute.getName() != kSdyShardingRule)
        holder->setDiscardableAttr(attribute.getName(), attribute.getValue());
  if (!isAnnotated(op))
    return true;
  if (!holder || values.size() != 1 || holder->getNumResults() != 1)
    return false;

  NamedAttrList said(holder->getDiscardableAttrDictionary());
  for (StringRef name : kAnnotations)
    if (Attribute added = op->getDiscardableAttr(name)) {
      Attribute both = united(name, said.get(name), added);
      if (!both)
        return false;
      said.set(name, both);
    }
  DictionaryAttr all = said.getDictionary(op->getContext());
  if (isNew) {
    holder->setDiscardableAttrs(all);
    return mayMarkNewOp(holder, op, built);
  }
  if (all == holder->getDiscardableAttrDictionary())
    return true;
  if (!mayMarkOldOp(holder, op))
    return false;
  rewriter.modifyOpInPlace(holder, [&] { holder->setDiscardableAttrs(all); });
  return true;
}

bool restatesAnnotations(Operation *outer, Operation *inner) {
  return inner->hasOneUse() && llvm::all_of(kAnnotations, [&](StringRef name) {
           Attribute first = inner->getDiscardableAttr(name);
           Attribute second = outer->getDiscardableAttr(name);
           if (!first || name == kFrontendAttributes)
             return !first || first == second;
           auto before = dyn_cast<StringAttr>(first),
                after = dyn_cast_if_present<StringAttr>(second);
           return before && after &&
                  withoutUnitTiles(before, shapeOf(inner->getResult(0))) ==
                      withoutUnitTiles(after, shapeOf(outer->getResult(0)));
         });
}

} // namespace hlokit::simplify
