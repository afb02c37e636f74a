#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/plan/Plan.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/RandomBits.h"
#include "hlokit/kernels/Special.h"

#include <cstring>
#include <numbers>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

ElementType unsignedOfWidth(int bits) {
  using enum ElementType;
  return bits == 2    ? U2
         : bits == 4  ? U4
         : bits <= 8  ? U8
         : bits == 16 ? U16
         : bits == 32 ? U32
                      : U64;
}

/// The state is a key and then a counter, as 64-bit words or as pairs of 32-bit ones.
void generateBits(Call &call, RngAlgorithm algorithm, ElementType type, ArrayRef<int64_t> shape) {
  Tensor state = std::move(call.operands[0]).writable();
  bool isThreefry = algorithm == RngAlgorithm::THREE_FRY;
  uint64_t words[3] = {};
  size_t bytes = state.size() * byteWidth(state.type);
  if (bitWidth(state.type) < 32 || (bytes != 16 && (bytes != 24 || isThreefry)))
    fail(Twine("needs a state of ") + (isThreefry ? "2" : "2 or 3") + " 64-bit words, but has " +
         numpyName(state.type) + formatShape(state.shape));
  if (type == ElementType::Bool || isComplex(type))
    fail("cannot make bits of type " + numpyName(type));
  std::memcpy(words, state.bytes, bytes);

  Tensor bits = Tensor::allocate(bitWidth(type) == 64 ? ElementType::U64 : ElementType::U32, shape);
  if (isThreefry) {
    words[1] = generateThreefry(words[0], words[1], bits);
  } else {
    // With two words, XLA takes the key for the counter's high half too.
    __uint128_t high = words[bytes == 16 ? 0 : 2];
    __uint128_t counter = generatePhilox(words[0], high << 64 | words[1], bits);
    words[1] = counter;
    words[2] = counter >> 64;
  }
  std::memcpy(state.bytes, words, bytes);
  if (bitWidth(type) == 6)
    for (uint32_t &word : MutableArrayRef(bits.data<uint32_t>(), bits.size()))
      word &= 63;
  call.results[0] = state;
  call.results[1] = bits.as(unsignedOfWidth(bitWidth(type)));
  call.results[1].type = type;
}

Step planBitGenerator(RngBitGeneratorOp op, Planner &planner) {
  auto output = llvm::cast<ShapedType>(op.getOutput().getType());
  if (!output.hasStaticShape())
    fail("needs an output of static shape");
  return [algorithm = op.getRngAlgorithm(), type = planner.typeOf(op.getOutput()),
          shape = output.getShape()](Call &call) { generateBits(call, algorithm, type, shape); };
}

/// What JAX writes for a symbolic shape.
Step planDynamicBitGenerator(Operation *op, Planner &planner) {
  auto algorithm = op->getAttrOfType<RngAlgorithmAttr>("rng_algorithm");
  if (!algorithm || op->getNumOperands() < 2 || op->getNumResults() != 2 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    fail("needs an rng_algorithm, a state, a shape and two results");
  return [algorithm, type = planner.typeOf(op->getResult(1))](Call &call) {
    generateBits(call, algorithm.getValue(), type, call.operands[1].integers());
  };
}

void makeUniformIntegers(const Tensor &a, const Tensor &b, const Tensor &bits) {
  auto word = [](const Tensor &bound) { return *bound.as(ElementType::U64).data<uint64_t>(); };
  uint64_t low = word(a), high = word(b);
  if (isSigned(a.type) ? int64_t(low) >= int64_t(high) : low >= high)
    fail("needs a to be less than b");
  for (uint64_t &value : MutableArrayRef(bits.data<uint64_t>(), bits.size()))
    value = low + uint64_t(__uint128_t(value) * (high - low) >> 64);
}

Tensor makeFloats(const Tensor &a, const Tensor &b, const Tensor &bits, bool isNormal) {
  auto number = [](const Tensor &bound) { return *bound.as(ElementType::F64).data<double>(); };
  double first = number(a), second = number(b);
  if (isNormal ? !(second >= 0) : !(first < second))
    fail(isNormal ? "needs b to be at least 0" : "needs a to be less than b");
  int64_t count = bits.size(), width = byteWidth(a.type);
  Tensor wide = Tensor::allocate(ElementType::F64, bits.shape);
  auto *values = wide.data<double>();
  auto fraction = [](uint64_t word) { return (double(word >> 12) + 0.5) * 0x1p-52; };
  for (int64_t i = 0; i < count; ++i) {
    uint64_t word = bits.data<uint64_t>()[i];
    if (isNormal) // By the Box-Muller transform, from the word's two halves.
      values[i] = first + second * std::sqrt(-2 * std::log(fraction(word))) *
                              std::cos(2 * std::numbers::pi * uint32_t(word) * 0x1p-32);
    else
      values[i] = first * (1 - fraction(word)) + second * fraction(word);
  }
  Tensor result = wide.as(a.type);
  // Rounding may have reached b, which the interval leaves out.
  for (int64_t i = 0; i < count && !isNormal; ++i) {
    double rounded = 0;
    cast(a.type, result.bytes + i * width, ElementType::F64, &rounded, 1);
    if (rounded >= second)
      nextAfter(a.type, b.bytes, a.bytes, 1, result.bytes + i * width);
  }
  return result;
}

/// Each execution draws from the next of the seed's streams, so a run can be repeated.
Step planRng(RngOp op, Planner &) {
  return [isNormal = op.getRngDistribution() == RngDistribution::NORMAL](Call &call) {
    const Tensor &a = call.operands[0], &b = call.operands[1];
    if (isNormal && !isFloat(a.type))
      fail("has no normal distribution of " + numpyName(a.type));
    Tensor bits = Tensor::allocate(ElementType::U64, call.operands[2].integers());
    // The stream is the key, and the seed the high half of the counter.
    generatePhilox(call.run.shared.randomStreams++, __uint128_t(call.run.shared.options.seed) << 64,
                   bits);
    if (isFloat(a.type)) {
      call.results[0] = makeFloats(a, b, bits, isNormal);
      return;
    }
    makeUniformIntegers(a, b, bits);
    call.results[0] = bits.as(a.type);
  };
}

} // namespace

void registerRandom(Registry &registry) {
  registry.add<RngOp>(Quantized::Expressed, planRng);
  registry.add<RngBitGeneratorOp>(Quantized::Stored, planBitGenerator);
  registry.addCustomCall("stablehlo.dynamic_rng_bit_generator", Quantized::Stored,
                         planDynamicBitGenerator);
}

} // namespace hlokit
