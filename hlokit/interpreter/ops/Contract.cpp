#include "hlokit/interpreter/ops/Contract.h"

#include "hlokit/chlo/Ops.h"
#include "hlokit/interpreter/ops/DotOperands.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Contraction.h"
#include "hlokit/kernels/Offsets.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// Says for each dimension of an operand which loop of a contraction runs along it.
using Labels = Dims;

/// A view with a dimension for each loop. A label that is repeated takes a diagonal.
Tensor spread(const Tensor &operand, ArrayRef<int64_t> labels, ArrayRef<int64_t> loops) {
  Dims strides(loops.size());
  for (auto [label, size, stride] : llvm::zip_equal(labels, operand.shape, operand.strides))
    strides[label] += size == 1 ? 0 : stride;
  return operand.strided(loops, strides);
}

/// The loops of `dot_general`: batch, free in lhs, free in rhs, and contracted.
struct DotLoops {
  template <typename Numbers>
  DotLoops(Numbers numbers, ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs)
      : lhsLabels(lhs.size()), rhsLabels(rhs.size()) {
    auto addShared = [&](ArrayRef<int64_t> inLhs, ArrayRef<int64_t> inRhs) {
      for (auto [l, r] : llvm::zip_equal(inLhs, inRhs)) {
        lhsLabels[l] = rhsLabels[r] = sizes.size();
        sizes.push_back(lhs[l]);
      }
    };
    auto addFree = [&](ArrayRef<int64_t> shape, ArrayRef<int64_t> batching,
                       ArrayRef<int64_t> contracting, Labels &labels) {
      for (int64_t d = 0; d < shape.size(); ++d)
        if (!llvm::is_contained(batching, d) && !llvm::is_contained(contracting, d)) {
          labels[d] = sizes.size();
          sizes.push_back(shape[d]);
        }
    };
    addShared(numbers.getLhsBatchingDimensions(), numbers.getRhsBatchingDimensions());
    batchRank = sizes.size();
    addFree(lhs, numbers.getLhsBatchingDimensions(), numbers.getLhsContractingDimensions(),
            lhsLabels);
    addFree(rhs, numbers.getRhsBatchingDimensions(), numbers.getRhsContractingDimensions(),
            rhsLabels);
    keptRank = sizes.size();
    addShared(numbers.getLhsContractingDimensions(), numbers.getRhsContractingDimensions());
  }

  Labels lhsLabels, rhsLabels;
  Dims sizes;
  int64_t batchRank, keptRank;
};

/// An algorithm of one pass rounds each operand to its precision, if that is a type we can store.
std::optional<ElementType> precisionOf(DotAlgorithmAttr algorithm, bool ofLhs) {
  if (!algorithm || algorithm.getNumPrimitiveOperations() != 1)
    return std::nullopt;
  return elementTypeOf(ofLhs ? algorithm.getLhsPrecisionType() : algorithm.getRhsPrecisionType());
}

Step planDot(DotDimensionNumbersAttr numbers, DotAlgorithmAttr algorithm, ElementType type) {
  std::array precisions = {precisionOf(algorithm, true), precisionOf(algorithm, false)};
  return [=](Call &call) {
    for (auto [operand, precision] : llvm::zip(call.operands, precisions))
      if (precision && isFloat(operand.type) && operand.type != precision)
        operand = operand.as(*precision);
    matchComplexity(call.operands.take_front(2), type);
    const Tensor &lhs = call.operands[0], &rhs = call.operands[1];
    DotLoops loops(numbers, lhs.shape, rhs.shape);
    Tensor left = spread(lhs, loops.lhsLabels, loops.sizes),
           right = spread(rhs, loops.rhsLabels, loops.sizes), &result = call.results[0];
    // A block or a small loop may say where it wants the result.
    if (result.bytes && type == accumulatorType(lhs.type, rhs.type, type))
      contract({left, right, result}, [&] { call.checkCancelled(); });
    else
      result = sumProducts(call, left, right, loops.keptRank, type);
  };
}

/// An algorithm says how to multiply the stored elements, so it must not round the scaled ones.
Step planScaledOrSparseDot(DotGeneralOp op, ElementType type) {
  return [sides = sidesOf(op), scaledType = *elementTypeOf(scalingElement(op)),
          dot = planDot(op.getDotDimensionNumbers(), nullptr, type)](Call &call) {
    for (auto [side, operand] : llvm::zip(sides, call.operands))
      operand = expandDotSide(side, operand, call.operands, scaledType);
    dot(call);
  };
}

/// Each group is a range along the ragged dimension. It has its own slice of rhs if that dimension
/// is free, and its own slice of the result if it is contracted.
void runRaggedDot(Call &call, chlo::RaggedDotDimensionNumbersAttr numbers, ElementType type) {
  matchComplexity(call.operands.take_front(2), type);
  const Tensor &lhs = call.operands[0], &rhs = call.operands[1], &groups = call.operands[2];
  int64_t groupCount = groups.shape.back(), rhsGroupStride = 0;
  Dims rhsShape = rhs.shape;
  for (int64_t d : numbers.getRhsGroupDimensions()) {
    rhsShape[d] = 1;
    rhsGroupStride = rhs.strides[d];
  }
  DotLoops loops(numbers, lhs.shape, rhsShape);
  Tensor left = spread(lhs, loops.lhsLabels, loops.sizes);
  Tensor right = spread(rhs.strided(rhsShape, rhs.strides), loops.rhsLabels, loops.sizes);
  int64_t ragged = loops.lhsLabels[numbers.getLhsRaggedDimensions()[0]];
  if (ragged < loops.batchRank) {
    call.results[0] = sumProducts(call, left, right, loops.keptRank, type);
    return;
  }

  bool isContracted = ragged >= loops.keptRank;
  Dims shape = {isContracted ? groupCount : 1};
  llvm::append_range(shape, ArrayRef(loops.sizes).take_front(loops.keptRank));
  Tensor sums =
      Tensor::scalar(accumulatorType(lhs.type, rhs.type, type), 0).broadcast(shape).writable();
  Dims outStrides(ArrayRef(sums.strides).drop_front());
  outStrides.resize(loops.sizes.size());

  // There is a list of group sizes for each index of these loops, or one for all.
  Dims prefix(loops.sizes.size(), 1), sizes = loops.sizes;
  for (int64_t d = 0; d < ragged && groups.rank() > 1; ++d)
    if (d < loops.batchRank || !isContracted || d >= loops.keptRank)
      std::swap(prefix[d], sizes[d]);
  Dims groupSizes = groups.integers();
  if (product(prefix) * groupCount != groupSizes.size())
    fail("group_sizes does not have a row for each index before the ragged dimension");
  for (int64_t row = 0; row < product(prefix) && sums.size() > 0; ++row) {
    for (int64_t group = 0, start = 0; group < groupCount; ++group, start += sizes[ragged]) {
      sizes[ragged] =
          std::clamp<int64_t>(groupSizes[row * groupCount + group], 0, loops.sizes[ragged] - start);
      auto part = [&](const Tensor &whole, ArrayRef<int64_t> strides, int64_t groupStride,
                      int64_t rank) {
        int64_t offset = offsetAt(prefix, strides, row) + start * strides[ragged];
        return whole.strided(ArrayRef(sizes).take_front(rank), strides.take_front(rank),
                             offset + group * groupStride);
      };
      contract({part(left, left.strides, 0, left.rank()),
                part(right, right.strides, rhsGroupStride, left.rank()),
                part(sums, outStrides, isContracted ? sums.strides[0] : 0, loops.keptRank), true},
               [&] { call.checkCancelled(); });
    }
  }
  for (int64_t d : numbers.getRhsGroupDimensions())
    shape.erase(shape.begin() + 1 + loops.rhsLabels[d]);
  call.results[0] = sums.as(type).reshaped(ArrayRef(shape).drop_front(isContracted ? 0 : 1));
}

/// The letters of a term. "..." stands for `extra` dimensions, which get the codes 0, 1, ... from
/// the right, so that they line up between terms.
std::string expandTerm(StringRef term, int64_t extra) {
  auto [before, after] = term.split("...");
  if (!llvm::all_of(before, llvm::isAlpha) || !llvm::all_of(after, llvm::isAlpha))
    fail("einsum term '" + term + "' may hold only letters and one '...'");
  if (extra >= 'A')
    fail("'...' stands for too many dimensions: " + Twine(extra));
  std::string letters = before.str();
  for (int64_t code = extra; term.contains("...") && code-- > 0;)
    letters += char(code);
  return letters + after.str();
}

/// Reads the equation as NumPy does.
Tensor einsum(const Call &call, std::string equation, ElementType type) {
  llvm::erase(equation, ' ');
  auto [inputs, output] = StringRef(equation).split("->");
  SmallVector<StringRef> written;
  inputs.split(written, ',');
  if (written.size() != call.operands.size())
    fail("einsum '" + equation + "' does not have one term for each operand");
  SmallVector<std::string> terms;
  int64_t maxExtra = 0;
  for (auto [term, operand] : llvm::zip_equal(written, call.operands)) {
    int64_t extra = operand.rank() - llvm::count_if(term, llvm::isAlpha);
    terms.push_back(expandTerm(term, extra));
    if (terms.back().size() != operand.rank())
      fail("einsum term '" + term + "' does not fit an operand of rank " + Twine(operand.rank()));
    maxExtra = std::max(maxExtra, extra);
  }

  std::string used = llvm::join(terms, "");
  bool isImplicit = inputs.size() == equation.size();
  std::string order = expandTerm(isImplicit ? "..." : output, maxExtra);
  for (char letter = 'A'; isImplicit && letter <= 'z'; ++letter)
    if (llvm::count(used, letter) == 1)
      order += letter;
  for (char letter : order)
    if (llvm::count(order, letter) > 1 || !llvm::is_contained(used, letter))
      fail("einsum '" + equation + "' has a result letter that is repeated or in no operand");
  int64_t keptRank = order.size();
  for (char letter : used)
    if (!llvm::is_contained(order, letter))
      order += letter;

  Dims loops(order.size(), 1);
  SmallVector<Labels, 2> labels(terms.size());
  for (auto [term, operand, list] : llvm::zip_equal(terms, call.operands, labels))
    for (auto [letter, size] : llvm::zip_equal(term, operand.shape)) {
      int64_t &loop = loops[list.emplace_back(order.find(letter))];
      if (loop != 1 && size != 1 && loop != size)
        fail("einsum '" + equation + "' gives one letter the sizes " + Twine(loop) + " and " +
             Twine(size));
      loop = size == 1 ? loop : size;
    }
  Tensor lhs = spread(call.operands[0], labels[0], loops);
  if (terms.size() == 2)
    return sumProducts(call, lhs, spread(call.operands[1], labels[1], loops), keptRank, type);
  if (keptRank == lhs.rank())
    return lhs.as(type);
  return sumProducts(call, lhs, Tensor::scalar(lhs.type, 1).broadcast(loops), keptRank, type);
}

template <typename Op>
Step planEinsum(Op op, Planner &planner) {
  return [equation = op.getEinsumConfig(), type = planner.typeOf(op.getResult())](Call &call) {
    matchComplexity(call.operands, type);
    call.results[0] = einsum(call, equation.str(), type);
  };
}

} // namespace

ElementType accumulatorType(ElementType lhs, ElementType rhs, ElementType result) {
  if (result == ElementType::Bool)
    return ElementType::I64;
  bool hasDouble = lhs == ElementType::F64 || rhs == ElementType::F64;
  return isFloat(result) && hasDouble ? ElementType::F64 : computeType(result);
}

void matchComplexity(MutableArrayRef<Tensor> operands, ElementType result) {
  for (Tensor &operand : operands)
    if (isComplex(operand.type) != isComplex(result))
      operand = operand.as(computeType(result));
}

Tensor sumProducts(const Call &call, const Tensor &lhs, const Tensor &rhs, int64_t keptRank,
                   ElementType resultType) {
  Tensor sums = Tensor::allocate(accumulatorType(lhs.type, rhs.type, resultType),
                                 ArrayRef(lhs.shape).take_front(keptRank));
  contract({lhs, rhs, sums}, [&] { call.checkCancelled(); });
  return sums.as(resultType);
}

void registerContractions(Registry &registry) {
  registry.add<DotGeneralOp>(Quantized::Expressed, [](DotGeneralOp op, Planner &planner) {
    ElementType type = planner.typeOf(op.getResult());
    return op.isPlain() ? planDot(op.getDotDimensionNumbers(), op.getAlgorithmAttr(), type)
                        : planScaledOrSparseDot(op, type);
  });
  registry.add<DotOp>(Quantized::Expressed, [](DotOp op, Planner &planner) {
    int64_t last = llvm::cast<ShapedType>(op.getLhs().getType()).getRank() - 1;
    return planDot(DotDimensionNumbersAttr::get(op.getContext(), {}, {}, {last}, {0}), nullptr,
                   planner.typeOf(op.getResult()));
  });
  registry.add<EinsumOp>(Quantized::Expressed, planEinsum);
  registry.add<UnaryEinsumOp>(Quantized::Expressed, planEinsum);
  registry.add<chlo::RaggedDotOp>(
      Quantized::Expressed, [](chlo::RaggedDotOp op, Planner &planner) -> Step {
        return [numbers = op.getRaggedDotDimensionNumbers(), type = planner.typeOf(op.getResult())](
                   Call &call) { runRaggedDot(call, numbers, type); };
      });
}

} // namespace hlokit
