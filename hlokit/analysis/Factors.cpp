#include "hlokit/analysis/Factors.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/ir/Ops.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

ArrayRef<int64_t> sizesOf(Value value) { return tensorType(value).getShape(); }

/// Fills in the factors of one op. A dimension that no rule mentions is needed whole.
class FactorRules {
public:
  explicit FactorRules(Operation *op) : op(op) {
    for (Value operand : op->getOperands())
      found.operands.emplace_back(sizesOf(operand).size());
    for (Value result : op->getResults())
      found.results.emplace_back(sizesOf(result).size());
  }

  std::optional<Factors> apply() && {
    if (!describe())
      return std::nullopt;
    auto finish = [&](ValueRange values, MutableArrayRef<Factors::OfTensor> tensors) {
      for (auto [value, tensor] : llvm::zip(values, tensors))
        for (auto [size, dimension] : llvm::zip(sizesOf(value), tensor))
          if (dimension.empty())
            dimension = found.add(size, Factor::Whole);
    };
    finish(op->getOperands(), found.operands);
    finish(op->getResults(), found.results);
    return std::move(found);
  }

private:
  bool describe() {
    if (op->hasTrait<Pointwise>() || isIdentityCall(op))
      return elementwise();
    return llvm::TypeSwitch<Operation *, bool>(op)
        .Case<ConstantOp>([&](auto) { return elementwise(); })
        .Case([&](BroadcastInDimOp op) { return broadcast(op.getBroadcastDimensions()); })
        .Case([&](DynamicBroadcastInDimOp op) {
          auto expanding = op.getKnownExpandingDimensions().value_or(ArrayRef<int64_t>());
          return llvm::all_of(expanding, [&](int64_t d) { return input()[d] == 1; }) &&
                 broadcast(op.getBroadcastDimensions());
        })
        .Case([&](BroadcastOp) {
          int64_t rank = output().size();
          return broadcast(llvm::to_vector(llvm::seq<int64_t>(rank - input().size(), rank)));
        })
        .Case([&](TransposeOp op) { return transpose(op.getPermutation()); })
        .Case<ReshapeOp, DynamicReshapeOp>([&](auto) { return reshape(); })
        .Case([&](DotGeneralOp op) { return op.isPlain() && dot(op.getDotDimensionNumbers()); })
        .Case([&](ReduceOp op) { return reduce(op); })
        .Default(false);
  }

  ArrayRef<int64_t> input(unsigned number = 0) const { return sizesOf(op->getOperand(number)); }
  ArrayRef<int64_t> output() const { return sizesOf(op->getResult(0)); }

  /// Scalars, such as the bounds of a clamp, go with any shape.
  bool elementwise() {
    if (op->getNumResults() == 0)
      return false;
    Factors::OfTensor all = found.add(output());
    for (Factors::OfTensor &tensor : llvm::concat<Factors::OfTensor>(found.operands, found.results))
      if (tensor.size() == all.size())
        tensor = all;
      else if (!tensor.empty())
        return false;
    return true;
  }

  bool broadcast(ArrayRef<int64_t> targets) {
    found.results[0] = found.add(output());
    for (auto [size, target, dimension] : llvm::zip(input(), targets, found.operands[0]))
      if (size == output()[target])
        dimension = found.results[0][target];
      else if (size != 1)
        return false;
    return true;
  }

  bool transpose(ArrayRef<int64_t> permutation) {
    found.results[0] = found.add(output());
    for (auto [target, source] : llvm::enumerate(permutation))
      found.operands[0][source] = found.results[0][target];
    return true;
  }

  /// Takes from the front of both shapes what they have in common. Sizes that do not divide, such
  /// as 6x4 and 4x6, share their greatest common divisor; the rest is needed whole, up to the next
  /// place where both have covered equally many elements.
  bool reshape() {
    auto withoutOnes = [](ArrayRef<int64_t> shape) {
      return llvm::filter_to_vector(shape, [](int64_t size) { return size != 1; });
    };
    // With several unknown sizes, only adding or dropping 1s is known to keep them apart.
    if (llvm::is_contained(input(), 0) ||
        (llvm::count_if(input(), ShapedType::isDynamic) > 1 &&
         (input().size() == output().size() || withoutOnes(input()) != withoutOnes(output()))))
      return false;
    Cursor from{input(), found.operands[0]}, to{output(), found.results[0]};
    while (from.isLeft() && to.isLeft()) {
      bool isKnown = from.left > 0 && to.left > 0;
      if (!isKnown && from.left != to.left)
        return false;
      if (int64_t common = isKnown ? std::gcd(from.left, to.left) : from.left; common != 1) {
        unsigned factor = found.add(common)[0];
        from.take(factor, common);
        to.take(factor, common);
        continue;
      }
      int64_t covered[2] = {1, 1};
      do {
        bool isToBehind = covered[1] < covered[0];
        Cursor &behind = isToBehind ? to : from;
        if (!behind.isLeft() || behind.left < 0 ||
            llvm::MulOverflow(covered[isToBehind], behind.left, covered[isToBehind]))
          return false;
        behind.take(found.add(behind.left, Factor::Whole)[0], behind.left);
      } while (covered[0] != covered[1]);
    }
    return !from.isLeft() && !to.isLeft();
  }

  bool dot(DotDimensionNumbersAttr numbers) {
    Factors::OfTensor &lhs = found.operands[0], &rhs = found.operands[1], result;
    for (auto [l, r] :
         llvm::zip(numbers.getLhsBatchingDimensions(), numbers.getRhsBatchingDimensions()))
      result.push_back(lhs[l] = rhs[r] = found.add(input()[l]));
    for (auto [l, r] :
         llvm::zip(numbers.getLhsContractingDimensions(), numbers.getRhsContractingDimensions()))
      lhs[l] = rhs[r] = found.add(input()[l], Factor::Reduced);
    auto addFree = [&](unsigned side, ArrayRef<int64_t> taken) {
      for (auto [d, size] : llvm::enumerate(input(side)))
        if (!llvm::is_contained(taken, int64_t(d)))
          result.push_back(found.operands[side][d] = found.add(size));
    };
    addFree(0, joined(numbers.getLhsBatchingDimensions(), numbers.getLhsContractingDimensions()));
    addFree(1, joined(numbers.getRhsBatchingDimensions(), numbers.getRhsContractingDimensions()));
    found.results[0] = result;
    return true;
  }

  bool reduce(ReduceOp reduction) {
    Factors::OfTensor all, kept;
    for (auto [d, size] : llvm::enumerate(input())) {
      bool isReduced = llvm::is_contained(reduction.getDimensions(), int64_t(d));
      all.push_back(found.add(size, isReduced ? Factor::Reduced : Factor::Parallel));
      if (!isReduced)
        kept.push_back(all.back());
    }
    for (unsigned number : llvm::seq(op->getNumResults())) {
      found.operands[number] = all;
      found.results[number] = kept;
    }
    return true;
  }

  /// Goes through a shape from its slowest end.
  struct Cursor {
    bool isLeft() {
      while (left == 1 && next < shape.size())
        left = shape[next++];
      return left != 1;
    }
    void take(unsigned factor, int64_t size) {
      tensor[next - 1].push_back(factor);
      left = left == size ? 1 : left / size;
    }

    ArrayRef<int64_t> shape;
    Factors::OfTensor &tensor;
    size_t next = 0;
    /// What has no factor yet of the dimension before `next`.
    int64_t left = 1;
  };

  Operation *op;
  Factors found;
};

} // namespace

Factors::OfDimension Factors::add(int64_t size, Factor::Role role) {
  if (size == 1)
    return {};
  factors.push_back({size, role});
  return {unsigned(factors.size() - 1)};
}

Factors::OfTensor Factors::add(ArrayRef<int64_t> shape, Factor::Role role) {
  return llvm::map_to_vector<4>(shape, [&](int64_t size) { return add(size, role); });
}

std::optional<Factors> factorsOf(Operation *op) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return std::nullopt;
  return FactorRules(op).apply();
}

bool isLayout(Operation *op) {
  return isa_and_present<BroadcastInDimOp, DynamicBroadcastInDimOp, BroadcastOp, TransposeOp,
                         ReshapeOp, DynamicReshapeOp>(op);
}

} // namespace hlokit
