#include "hlokit/backends/Computed.h"

#include "hlokit/ir/Constants.h"
#include "hlokit/support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using Result = Computed::Result;
using List = SmallVector<int64_t>;
using Node = Computed::Function;

/// Bounds the depth of the parser and of what it builds.
constexpr size_t kLongestComputed = 500;

/// From the loosest to the tightest. Of two that start alike, the longer comes first.
const std::vector<StringRef> kOperators[] = {
    {"||"}, {"&&"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}};

template <typename Kind>
Result orUnknown(std::optional<Kind> value) {
  return value ? Result(std::move(*value)) : Result();
}

Result resultOf(Attribute attribute) {
  if (auto flag = dyn_cast_if_present<BoolAttr>(attribute))
    return flag.getValue();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(attribute))
    return orUnknown(integer.getValue().trySExtValue());
  if (auto number = dyn_cast_if_present<FloatAttr>(attribute))
    return number.getValueAsDouble();
  if (auto word = dyn_cast_if_present<StringAttr>(attribute))
    return word.str();
  return attribute ? orUnknown(integersOf(attribute)) : Result();
}

bool isKnown(const Result &result) {
  const List *list = std::get_if<List>(&result);
  return list ? !llvm::is_contained(*list, kDynamic) : result != Result();
}

template <typename Kind>
std::optional<Kind> known(const Result &result) {
  const Kind *value = std::get_if<Kind>(&result);
  return value && isKnown(result) ? std::optional(*value) : std::nullopt;
}

std::optional<double> asNumber(const Result &result) {
  return known<int64_t>(result) ? double(std::get<int64_t>(result)) : known<double>(result);
}

Result combineIntegers(char symbol, int64_t a, int64_t b) {
  if (symbol == '/' || symbol == '%')
    return b <= 0 ? Result() : Result(symbol == '/' ? a / b : a % b);
  return orUnknown(symbol == '+'   ? llvm::checkedAdd(a, b)
                   : symbol == '-' ? llvm::checkedSub(a, b)
                                   : llvm::checkedMul(a, b));
}

Result combineNumbers(StringRef symbol, double a, double b) {
  return llvm::StringSwitch<Result>(symbol)
      .Case("==", a == b)
      .Case("!=", a != b)
      .Case("<", a < b)
      .Case("<=", a <= b)
      .Case(">", a > b)
      .Case(">=", a >= b)
      .Case("+", a + b)
      .Case("-", a - b)
      .Case("*", a * b)
      .Case("/", a / b)
      .Default(std::fmod(a, b));
}

Result combine(StringRef symbol, const Result &a, const Result &b) {
  if (symbol == "||")
    return a == Result(true) || b == Result(true);
  if (symbol == "&&")
    return a == Result(true) && b == Result(true);
  if (known<int64_t>(a) && known<int64_t>(b) && StringRef("+-*/%").contains(symbol))
    return combineIntegers(symbol[0], std::get<int64_t>(a), std::get<int64_t>(b));
  if (std::optional<double> x = asNumber(a), y = asNumber(b); x && y)
    return combineNumbers(symbol, *x, *y);
  if ((symbol == "==" || symbol == "!=") && isKnown(a) && isKnown(b))
    return (a == b) == (symbol == "==");
  if (symbol == "+" && known<List>(a) && known<List>(b))
    return joined(std::get<List>(a), std::get<List>(b));
  return {};
}

/// As in Python, with one position for an element and two for a part.
Result pick(const Result &from, const Result &first, const std::optional<Result> &end) {
  const List *list = std::get_if<List>(&from);
  if (!list || !known<int64_t>(first) || (end && !known<int64_t>(*end)))
    return {};
  auto size = int64_t(list->size());
  auto place = [&](const Result &at) {
    return std::get<int64_t>(at) + (std::get<int64_t>(at) < 0 ? size : 0);
  };
  int64_t start = place(first);
  if (!end)
    return start >= 0 && start < size && (*list)[start] != kDynamic ? (*list)[start] : Result();
  start = std::clamp<int64_t>(start, 0, size);
  return List(list->begin() + start, list->begin() + std::clamp(place(*end), start, size));
}

Result describeOperand(StringRef property, CompositeOp op, int64_t number) {
  auto type = number >= 0 && number < op.getNumOperands()
                  ? dyn_cast<RankedTensorType>(op.getOperand(number).getType())
                  : nullptr;
  if (!type)
    return {};
  if (property == "type")
    return shortType(type.getElementType());
  if (property == "shape")
    return List(type.getShape());
  return type.getRank() - (property == "last_axis" ? 1 : 0);
}

class ComputedParser {
public:
  explicit ComputedParser(StringRef text) : rest(text) {}

  Node whole() {
    Node node = operation(0);
    if (!rest.trim().empty())
      refuse("an operator");
    return node;
  }

  std::string fault;

private:
  bool accept(StringRef token) { return (rest = rest.ltrim()).consume_front(token); }
  void expect(StringRef token) {
    if (!accept(token))
      refuse("'" + token + "'");
  }
  void refuse(const Twine &wanted) {
    if (fault.empty())
      fault = ("expected " + wanted + (rest.empty() ? " at the end" : " before ") + rest).str();
    rest = "";
  }
  static Node literal(Result value) {
    return [value = std::move(value)](CompositeOp) { return value; };
  }

  Node operation(size_t level) {
    if (level == std::size(kOperators))
      return indexed();
    Node left = operation(level + 1);
    for (;;) {
      auto found = llvm::find_if(kOperators[level], [&](StringRef each) { return accept(each); });
      if (found == kOperators[level].end())
        return left;
      left = [symbol = *found, left, right = operation(level + 1)](CompositeOp op) {
        return combine(symbol, left(op), right(op));
      };
    }
  }

  Node indexed() {
    if (accept("-"))
      return [inner = indexed()](CompositeOp op) { return combine("-", int64_t(0), inner(op)); };
    Node list = atom();
    while (accept("[")) {
      Node first = rest.ltrim().starts_with(":") ? literal(int64_t(0)) : operation(0), end;
      if (accept(":"))
        end = rest.ltrim().starts_with("]") ? literal(INT64_MAX) : operation(0);
      expect("]");
      list = [list, first, end](CompositeOp op) {
        return pick(list(op), first(op), end ? std::optional(end(op)) : std::nullopt);
      };
    }
    return list;
  }

  Node atom() {
    if (accept("("))
      return enclosed();
    if (accept("["))
      return elements();
    if (accept("'")) {
      StringRef word = rest.take_until([](char c) { return c == '\''; });
      rest = rest.drop_front(word.size());
      expect("'");
      return literal(word.str());
    }
    if (!rest.empty() && llvm::isDigit(rest.front()))
      return number();
    StringRef name = rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (name.empty())
      refuse("a value");
    if (rest = rest.drop_front(name.size()); accept("("))
      return call(name.str());
    if (name == "true" || name == "false")
      return literal(name == "true");
    return [name = name.str()](CompositeOp op) {
      return resultOf(op.getCompositeAttributes().get(name));
    };
  }

  Node enclosed() {
    Node inner = operation(0);
    expect(")");
    return inner;
  }

  Node number() {
    std::string copy = rest.str();
    char *end = nullptr;
    double value = std::strtod(copy.c_str(), &end);
    StringRef digits = rest.take_front(end - copy.data());
    rest = rest.drop_front(digits.size());
    int64_t whole = 0;
    return digits.getAsInteger(10, whole) ? literal(value) : literal(whole);
  }

  Node elements() {
    std::vector<Node> nodes;
    if (!accept("]")) {
      do
        nodes.push_back(operation(0));
      while (accept(","));
      expect("]");
    }
    return [nodes](CompositeOp op) {
      List list;
      for (const Node &node : nodes)
        list.push_back(known<int64_t>(node(op)).value_or(kDynamic));
      return list;
    };
  }

  Node call(const std::string &name) {
    if (!llvm::is_contained({"shape", "rank", "last_axis", "type", "product"}, name))
      refuse("shape, rank, last_axis, type or product, and not " + name + ",");
    return [name, argument = enclosed()](CompositeOp op) -> Result {
      if (name != "product")
        return describeOperand(name, op, known<int64_t>(argument(op)).value_or(-1));
      std::optional<List> list = known<List>(argument(op));
      return list ? orUnknown(checkedProduct(*list)) : Result();
    };
  }

  StringRef rest;
};

} // namespace

llvm::Expected<Computed> Computed::parse(StringRef text) {
  if (text.size() > kLongestComputed)
    return llvm::createStringError("it is longer than " + Twine(kLongestComputed) + " characters");
  ComputedParser parser(text);
  Node node = parser.whole();
  if (!parser.fault.empty())
    return llvm::createStringError(parser.fault);
  return Computed{text.str(), node};
}

Attribute Computed::attribute(CompositeOp op) const {
  Result result = function(op);
  Builder builder(op);
  if (std::optional<bool> flag = known<bool>(result))
    return builder.getBoolAttr(*flag);
  if (std::optional<int64_t> whole = known<int64_t>(result))
    return builder.getI64IntegerAttr(*whole);
  if (std::optional<double> number = known<double>(result))
    return builder.getF64FloatAttr(*number);
  if (std::optional<std::string> word = known<std::string>(result))
    return builder.getStringAttr(*word);
  std::optional<SmallVector<int64_t>> list = known<List>(result);
  return list ? builder.getI64TensorAttr(*list) : nullptr;
}

std::optional<SmallVector<int64_t>> Computed::integers(CompositeOp op) const {
  return known<List>(function(op));
}

} // namespace hlokit
