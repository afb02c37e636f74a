// The ops and custom calls with which a program tests itself.

#include "hlokit/interpreter/TestOps.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/ir/Guards.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// How far apart two floats may be, or else their parts if complex. Integers must be equal, and so
/// must infinities. NaN matches NaN.
struct Allowance {
  double absolute = 0;
  /// If given, the least and the most steps from one float to the next.
  std::optional<std::pair<uint64_t, uint64_t>> ulps = std::nullopt;
};

/// Dense, with the parts of complex numbers as elements of their own.
Tensor partsOf(const Tensor &tensor) {
  int64_t count = tensor.size() * (isComplex(tensor.type) ? 2 : 1);
  Tensor parts = tensor.dense().strided(count, 1);
  if (isComplex(tensor.type))
    parts.type = tensor.type == ElementType::C64 ? ElementType::F32 : ElementType::F64;
  return parts;
}

uint64_t bitsAt(const Tensor &parts, int64_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, parts.bytes + index * byteWidth(parts.type), byteWidth(parts.type));
  return bits;
}

uint64_t ulpsBetween(ElementType type, uint64_t a, uint64_t b) {
  uint64_t sign = type == ElementType::F8E8M0FNU ? 0 : uint64_t(1) << (bitWidth(type) - 1);
  if ((a ^ b) & sign)
    return (a & ~sign) + (b & ~sign);
  return a > b ? a - b : b - a;
}

std::string formatElement(const Tensor &tensor, int64_t index) {
  Tensor element = tensor.strided({}, {}, index);
  if (isComplex(tensor.type)) {
    Tensor parts = partsOf(element);
    return "(" + formatElement(parts, 0) + ", " + formatElement(parts, 1) + ")";
  }
  if (!isFloat(tensor.type))
    return isSigned(tensor.type) ? std::to_string(element.integers()[0])
                                 : std::to_string(bitsAt(element, 0));
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format(tensor.type == ElementType::F64 ? "%.17g" : "%.9g",
                                                 *element.as(ElementType::F64).data<double>());
  return text;
}

void expectMatch(Tensor actual, Tensor expected, Allowance allowance) {
  if (actual.type != expected.type || actual.shape != expected.shape)
    fail("compares " + describe(actual) + " with " + describe(expected));
  actual = actual.dense();
  expected = expected.dense();
  Tensor got = partsOf(actual), want = partsOf(expected);
  Tensor gotValues = got.as(ElementType::F64), wantValues = want.as(ElementType::F64);
  int partsEach = isComplex(actual.type) ? 2 : 1;

  int64_t mismatches = 0, last = -1, worst = 0;
  double worstDistance = -1;
  for (int64_t i = 0; i < got.size(); ++i) {
    double a = gotValues.data<double>()[i], b = wantValues.data<double>()[i];
    bool areFinite = std::isfinite(a) && std::isfinite(b);
    double distance = a == b || (a != a && b != b) ? 0 : areFinite ? std::abs(a - b) : INFINITY;
    bool matches = distance <= allowance.absolute;
    if (!isFloat(got.type)) {
      matches = bitsAt(got, i) == bitsAt(want, i);
    } else if (allowance.ulps && distance != INFINITY) {
      uint64_t ulps = areFinite ? ulpsBetween(got.type, bitsAt(got, i), bitsAt(want, i)) : 0;
      matches = ulps >= allowance.ulps->first && ulps <= allowance.ulps->second;
      distance = ulps;
    }
    if (matches)
      continue;
    mismatches += std::exchange(last, i / partsEach) != i / partsEach;
    if (distance > worstDistance)
      std::tie(worst, worstDistance) = std::pair(last, distance);
  }
  if (!mismatches)
    return;

  Dims index;
  for (auto [stride, size] : llvm::zip(rowMajorStrides(actual.shape), actual.shape))
    index.push_back(worst / stride % size);
  std::string message =
      llvm::formatv("found {0} of {1} elements wrong; the worst, at {2}, is {3} but should be {4}",
                    mismatches, actual.size(), formatShape(index), formatElement(actual, worst),
                    formatElement(expected, worst));
  if (allowance.ulps && worstDistance != INFINITY)
    message += llvm::formatv(" ({0} ULPs away)", uint64_t(worstDistance));
  fail(message);
}

/// Checks the first operand against the attribute `value`, or else against the second.
Step checkStep(Operation *op, Allowance allowance) {
  std::optional<Tensor> constant;
  if (isa<check::ExpectEqConstOp, check::ExpectAlmostEqConstOp>(op))
    constant = Tensor::fromAttribute(op->getAttrOfType<ElementsAttr>("value"));
  return [constant, allowance](Call &call) {
    if (!constant && (call.operands.size() != 2 || call.results.size() > 1))
      fail("needs two tensors to compare, and at most one result");
    expectMatch(call.operands[0], constant ? *constant : call.operands[1], allowance);
    for (Tensor &result : call.results)
      result = Tensor::scalar(ElementType::Bool, 1);
  };
}

Step planShapeAssertion(Operation *op, Planner &) {
  auto pattern = op->getAttrOfType<StringAttr>("error_message");
  return [pattern = pattern ? pattern.getValue() : "a shape assertion is false"](Call &call) {
    if (call.operands.empty() || call.operands[0].type != ElementType::Bool ||
        !call.results.empty() ||
        llvm::any_of(call.operands, [](const Tensor &operand) { return operand.size() != 1; }))
      fail("needs a boolean and then integers as scalar operands, and no results");
    if (*call.operands[0].data<uint8_t>())
      return;
    Dims numbers;
    for (const Tensor &number : call.operands.drop_front())
      numbers.push_back(number.integers()[0]);
    fail("failed: " + fillMessage(pattern, numbers));
  };
}

Step planPrint(interpreter::PrintOp, Planner &) {
  return [](Call &call) {
    static std::mutex output;
    std::lock_guard outputLock(output);
    auto contextLock = lockContext(call.op->getContext());
    call.operands[0].toAttribute(call.op->getContext()).print(llvm::outs());
    (llvm::outs() << "\n").flush();
  };
}

} // namespace

void registerChecks(Registry &registry) {
  using namespace check;
  auto allowing = [](Allowance allowance) {
    return [allowance](Operation *op, Planner &) { return checkStep(op, allowance); };
  };
  auto almostEqual = [](auto op, Planner &) {
    return checkStep(op, {op.getTolerance().convertToDouble()});
  };
  constexpr Quantized expressed = Quantized::Expressed;
  registry.add(ExpectEqOp::getOperationName(), expressed, allowing({}));
  registry.add(ExpectEqConstOp::getOperationName(), expressed, allowing({}));
  registry.add<ExpectAlmostEqOp>(expressed, almostEqual);
  registry.add<ExpectAlmostEqConstOp>(expressed, almostEqual);
  registry.add<ExpectCloseOp>(expressed, [](ExpectCloseOp op, Planner &) {
    return checkStep(op, {.ulps = std::pair(op.getMinUlpDifference(), op.getMaxUlpDifference())});
  });
  registry.addCustomCall("check.expect_eq", expressed, allowing({}));
  registry.addCustomCall("check.expect_almost_eq", expressed, allowing({1e-3}));
  registry.addCustomCall("check.expect_close", expressed, allowing({.ulps = std::pair(0, 3)}));
  registry.addCustomCall("check.eq", expressed, allowing({1e-4}));
  registry.addCustomCall("shape_assertion", expressed, planShapeAssertion);
  registry.add<interpreter::PrintOp>(expressed, planPrint);
}

} // namespace hlokit
