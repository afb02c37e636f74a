#include "hlokit/ir/Limits.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

namespace hlokit {
namespace {

using Element = llvm::PointerUnion<Attribute, Type>;

struct Extent {
  int depth = 0;
  uint64_t size = 1;
};

class Measurer {
public:
  Extent measure(Element root) {
    SmallVector<Element> pending = {root};
    while (!pending.empty()) {
      Element element = pending.back();
      size_t waiting = pending.size();
      if (!known.contains(element)) {
        Extent extent = sumParts(element, pending);
        if (pending.size() > waiting)
          continue;
        known[element] = extent;
      }
      pending.pop_back();
    }
    return known[root];
  }

private:
  /// The extent of `element`, unless parts of it had to be added to `pending`.
  Extent sumParts(Element element, SmallVectorImpl<Element> &pending) {
    auto attribute = dyn_cast<Attribute>(element);
    bool hasBrackets = !isa_and_present<TypeAttr, FileLineColRange, IntegerAttr>(attribute);
    Extent extent;
    auto add = [&](Element part) {
      auto found = known.find(part);
      if (found == known.end())
        return pending.push_back(part);
      extent.depth = std::max(extent.depth, found->second.depth + hasBrackets);
      extent.size = llvm::SaturatingAdd(extent.size, found->second.size);
    };
    if (attribute)
      attribute.walkImmediateSubElements(add, add);
    else
      cast<Type>(element).walkImmediateSubElements(add, add);
    return extent;
  }

  DenseMap<Element, Extent> known;
};

} // namespace

LogicalResult checkNesting(Operation *root, uint64_t fileSize) {
  Measurer measurer;
  SmallVector<std::pair<Operation *, int>> pending = {{root, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    Extent most{depth};
    auto include = [&](Element element) {
      Extent extent = measurer.measure(element);
      most = {std::max(most.depth, extent.depth), std::max(most.size, extent.size)};
    };
    include(Attribute(op->getLoc()));
    for (NamedAttribute attribute : op->getAttrDictionary())
      include(attribute.getValue());
    llvm::for_each(op->getResultTypes(), include);
    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        for (BlockArgument argument : block.getArguments()) {
          include(argument.getType());
          include(Attribute(argument.getLoc()));
        }
        for (Operation &inner : block)
          pending.emplace_back(&inner, depth + (op != root));
      }
    }

    // The op's location may be the very thing that is too deep to print.
    Location nowhere = UnknownLoc::get(op->getContext());
    if (most.depth > kMostNesting)
      return emitError(nowhere) << "regions, types or attributes at '" << op->getName()
                                << "' nest deeper than the limit of " << kMostNesting;
    if (most.size > fileSize + kMostExpansion)
      return emitError(nowhere) << "a type or attribute of '" << op->getName()
                                << "' expands past the limit, which is the file's size plus "
                                << kMostExpansion << " parts";
  }
  return success();
}

} // namespace hlokit
