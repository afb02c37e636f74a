#include "hlokit/portable/DotConfigs.h"

#include "hlokit/ir/Attributes.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::portable {
namespace {

Attribute storeSide(TensorBlockScalingConfigAttr side) {
  Builder builder(side.getContext());
  NamedAttrList members;
  members.append("scale_idx", builder.getI64IntegerAttr(side.getScaleIdx()));
  if (std::optional<int64_t> zero = side.getZeroIdx())
    members.append("zero_idx", builder.getI64IntegerAttr(*zero));
  for (auto [name, list] : {std::pair("strides", side.getStrides()),
                            {"steps", side.getSteps()},
                            {"block_sizes", side.getBlockSizes()}})
    if (!list.empty())
      members.append(name, builder.getI64ArrayAttr(list));
  return members.getDictionary(side.getContext());
}

Attribute storeSide(TensorSparsityConfigAttr side) {
  NamedAttrList members;
  for (auto [name, number] : {std::pair("num_non_zero", side.getNumNonZero()),
                              {"block_size", side.getBlockSize()},
                              {"dimension", side.getDimension()},
                              {"stride", side.getStride()},
                              {"idx", side.getIdx()}})
    members.append(name, Builder(side.getContext()).getI64IntegerAttr(number));
  return members.getDictionary(side.getContext());
}

template <typename Config>
Attribute storeSides(Config config) {
  NamedAttrList sides;
  for (auto [name, side] : {std::pair("lhs", config.getLhs()), {"rhs", config.getRhs()}})
    if (side)
      sides.append(name, storeSide(side));
  return sides.getDictionary(config.getContext());
}

/// Hands out the members of a dictionary, and clears `isValid` if one is wrong or is never taken.
class NamedMembers {
public:
  NamedMembers(Attribute stored, bool &isValid) : isValid(isValid) {
    auto dictionary = dyn_cast<DictionaryAttr>(stored);
    isValid &= bool(dictionary);
    if (dictionary)
      left = NamedAttrList(dictionary);
  }
  ~NamedMembers() { isValid &= left.empty(); }

  Attribute take(StringRef name) { return left.erase(name); }
  int64_t integer(StringRef name) { return toInteger(take(name)); }

  std::optional<int64_t> optionalInteger(StringRef name) {
    return left.get(name) ? std::optional(integer(name)) : std::nullopt;
  }

  SmallVector<int64_t> optionalList(StringRef name) {
    Attribute value = take(name);
    auto list = dyn_cast_if_present<ArrayAttr>(value);
    isValid &= list || !value;
    return list ? llvm::map_to_vector(list, [&](Attribute item) { return toInteger(item); })
                : SmallVector<int64_t>();
  }

private:
  int64_t toInteger(Attribute value) {
    auto typed = dyn_cast_if_present<IntegerAttr>(value);
    std::optional<int64_t> number = typed ? typed.getValue().trySExtValue() : std::nullopt;
    isValid &= number.has_value();
    return number.value_or(0);
  }

  NamedAttrList left;
  bool &isValid;
};

template <typename Config, typename LoadSide>
Attribute loadSides(Attribute stored, LoadSide loadSide) {
  bool isValid = true;
  decltype(Config().getLhs()) lhs, rhs;
  {
    NamedMembers sides(stored, isValid);
    for (auto [name, side] : {std::pair("lhs", &lhs), {"rhs", &rhs}})
      if (Attribute value = sides.take(name))
        *side = loadSide(NamedMembers(value, isValid));
  }
  return isValid ? Config::get(stored.getContext(), lhs, rhs) : nullptr;
}

} // namespace

Attribute storeDotConfig(Attribute value) {
  if (auto scaling = dyn_cast<BlockScalingConfigAttr>(value))
    return storeSides(scaling);
  auto sparsity = dyn_cast<SparsityConfigAttr>(value);
  return sparsity ? storeSides(sparsity) : value;
}

Attribute loadBlockScaling(Attribute stored) {
  return loadSides<BlockScalingConfigAttr>(stored, [&](NamedMembers side) {
    return TensorBlockScalingConfigAttr::get(
        stored.getContext(), side.integer("scale_idx"), side.optionalInteger("zero_idx"),
        side.optionalList("strides"), side.optionalList("steps"), side.optionalList("block_sizes"));
  });
}

Attribute loadSparsity(Attribute stored) {
  return loadSides<SparsityConfigAttr>(stored, [&](NamedMembers side) {
    return TensorSparsityConfigAttr::get(stored.getContext(), side.integer("num_non_zero"),
                                         side.integer("block_size"), side.integer("dimension"),
                                         side.integer("stride"), side.integer("idx"));
  });
}

} // namespace hlokit::portable
