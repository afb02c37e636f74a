#include "hlokit/inspect/Describe.h"

#include "hlokit/analysis/Ports.h"
#include "hlokit/inspect/Placements.h"
#include "hlokit/interpreter/Tensor.h"
#include "hlokit/ir/Extents.h"
#include "hlokit/support/Text.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <charconv>
#include <cmath>

using namespace mlir;
namespace json = llvm::json;

namespace hlokit {
namespace {

constexpr int64_t kMostListedElements = 1 << 16;

void writeElements(ArrayRef<int64_t> shape, DenseElementsAttr::iterator<Attribute> &next,
                   json::OStream &json) {
  if (shape.empty())
    return writeJson(*next++, json);
  json.array([&] {
    for (int64_t i = 0; i < shape.front(); ++i)
      writeElements(shape.drop_front(), next, json);
  });
}

bool isListable(DenseElementsAttr elements) {
  // An empty tensor still takes a list for each index of its other dimensions.
  auto sizes = llvm::map_to_vector(elements.getType().getShape(),
                                   [](int64_t size) { return std::max<int64_t>(size, 1); });
  return sizes.size() <= 32 &&
         stablehlo::checkedProduct(sizes).value_or(INT64_MAX) <= kMostListedElements;
}

/// A float has the fewest digits that tell it apart, and never looks like an integer.
template <typename Number>
void writeNumber(Number number, json::OStream &json) {
  if constexpr (std::is_integral_v<Number>) {
    json.value(number);
  } else if (!std::isfinite(number)) {
    json.rawValue(std::isnan(number) ? "null" : number < 0 ? "-1e999" : "1e999");
  } else {
    char buffer[32];
    std::string text(buffer, std::to_chars(buffer, std::end(buffer), number).ptr);
    json.rawValue(text.find_first_of(".e") == std::string::npos ? text + ".0" : text);
  }
}

void writePort(StringRef name, Type type, DictionaryAttr attributes, json::OStream &json) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto sizes = llvm::map_range(tensor ? tensor.getShape() : ArrayRef<int64_t>(), [](int64_t size) {
    return ShapedType::isDynamic(size) ? json::Value(nullptr) : size;
  });
  std::optional<ElementType> element = isa<TensorType>(type) ? elementTypeOf(type) : std::nullopt;
  json.object([&] {
    json.attribute("name", validText(name));
    json.attribute("type", debugString(type));
    json::Value shape = json::Array(sizes);
    json.attribute("shape", tensor ? shape : nullptr);
    json.attribute("dtype", element ? json::Value(numpyName(*element)) : nullptr);
    if (std::string sharding = shardingText(attributes); !sharding.empty())
      json.attribute("sharding", validText(sharding));
  });
}

} // namespace

void writeJson(Attribute attribute, json::OStream &json) {
  if (auto elements = dyn_cast<DenseIntOrFPElementsAttr>(attribute);
      elements && isListable(elements)) {
    auto next = elements.value_begin<Attribute>();
    return writeElements(elements.getType().getShape(), next, json);
  }
  TypeSwitch<Attribute>(attribute)
      .Case([&](IntegerAttr integer) {
        Type type = integer.getType();
        if (type.isInteger(1))
          return json.value(integer.getValue().getBoolValue());
        json.rawValue(llvm::toString(integer.getValue(), 10, !type.isUnsignedInteger()));
      })
      .Case([&](FloatAttr number) {
        if (number.getType().isF32())
          return writeNumber(number.getValue().convertToFloat(), json);
        writeNumber(number.getValueAsDouble(), json);
      })
      .Case([&](StringAttr text) { json.value(validText(text)); })
      .Case([&](UnitAttr) { json.value(true); })
      .Case([&](ArrayAttr list) {
        json.array([&] { llvm::for_each(list, [&](Attribute part) { writeJson(part, json); }); });
      })
      .Case<DenseBoolArrayAttr, DenseI32ArrayAttr, DenseI64ArrayAttr, DenseF32ArrayAttr,
            DenseF64ArrayAttr>([&](auto list) {
        json.arrayBegin();
        for (auto number : list.asArrayRef())
          writeNumber(number, json);
        json.arrayEnd();
      })
      .Case([&](DictionaryAttr dictionary) {
        json.objectBegin();
        for (NamedAttribute entry : dictionary) {
          json.attributeBegin(validText(entry.getName()));
          writeJson(entry.getValue(), json);
          json.attributeEnd();
        }
        json.objectEnd();
      })
      .Default([&](Attribute other) { json.value(validText(debugString(other))); });
}

void writeSignature(func::FuncOp function, json::OStream &json) {
  json.object([&] {
    json.attribute("name", validText(function.getName()));
    json.attributeArray("inputs", [&] {
      for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
        writePort(argumentName(function, index), type, function.getArgAttrDict(index), json);
    });
    json.attributeArray("outputs", [&] {
      for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
        writePort(resultName(function, index), type, function.getResultAttrDict(index), json);
    });
  });
}

} // namespace hlokit
