#include "hlokit/analysis/Factors.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/sdy/Ops.h"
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
    if (op->hasTrait<Pointwise>() || op->hasTrait<sdy::KeepsValue>() || isIdentityCall(op) ||
        (isa<CustomCallOp>(op) && meaningOf(op) != CustomCallOp::getOperationName()))
      return elementwise();
    return llvm::TypeSwitch<Operation *, bool>(op)
        .Case([&](ConstantOp op) {
          return keeping([&](int64_t) { return op.getValue().isSplat(); });
        })
        .Case([&](IotaOp op) { return keepingAllBut(op.getIotaDimension()); })
        .Case([&](ConcatenateOp op) { return keepingAllBut(op.getDimension()); })
        .Case([&](ReverseOp op) { return keepingAllBut(op.getDimensions()); })
        .Case([&](SortOp op) {
          int64_t rank = output().size();
          return keepingAllBut((int64_t(op.getDimension()) + rank) % rank);
        })
        .Case([&](chlo::TopKOp) { return keepingAllBut(output().size() - 1); })
        .Case<SliceOp, DynamicSliceOp, DynamicUpdateSliceOp>(
            [&](auto) { return keeping([&](int64_t d) { return input()[d] != kDynamic; }); })
        .Case([&](PadOp op) {
          return keeping([&](int64_t d) {
            return !op.getEdgePaddingLow()[d] && !op.getEdgePaddingHigh()[d] &&
                   !op.getInteriorPadding()[d];
          });
        })
        .Case([&](ReduceWindowOp op) { return window(op); })
        .Case([&](ConvolutionOp op) { return convolution(op); })
        .Case([&](GatherOp op) { return gather(op); })
        .Case([&](ScatterOp op) { return scatter(op); })
        .Case<BatchNormTrainingOp, BatchNormInferenceOp>(
            [&](auto op) { return batchNorm(op.getFeatureIndex()); })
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

  /// For an op whose tensors, apart from scalars, have one rank. It works on each index of a
  /// dimension alone if that `isKept` and has one size in all of them.
  bool keeping(function_ref<bool(int64_t)> isKept) {
    auto values = llvm::concat<Value>(ValueRange(op->getOperands()), ValueRange(op->getResults()));
    for (auto [d, size] : llvm::enumerate(output())) {
      auto agrees = [&](Value value) {
        return sizesOf(value).empty() || sizesOf(value)[d] == size;
      };
      if (!isKept(d) || !llvm::all_of(values, agrees))
        continue;
      Factors::OfDimension factor = found.add(size);
      for (Factors::OfTensor &tensor :
           llvm::concat<Factors::OfTensor>(found.operands, found.results))
        if (!tensor.empty())
          tensor[d] = factor;
    }
    return true;
  }

  bool keepingAllBut(ArrayRef<int64_t> dimensions) {
    return keeping([&](int64_t d) { return !llvm::is_contained(dimensions, d); });
  }

  bool window(ReduceWindowOp reduction) {
    auto padding = reduction.getPadding();
    auto isOne = [](std::optional<ArrayRef<int64_t>> list, int64_t d) {
      return !list || (*list)[d] == 1;
    };
    return keeping([&](int64_t d) {
      return isOne(reduction.getWindowDimensions(), d) && isOne(reduction.getWindowStrides(), d) &&
             isOne(reduction.getBaseDilations(), d) &&
             (!padding ||
              (!padding->getValues<int64_t>()[2 * d] && !padding->getValues<int64_t>()[2 * d + 1]));
    });
  }

  bool convolution(ConvolutionOp convolve) {
    ConvDimensionNumbersAttr numbers = convolve.getDimensionNumbers();
    if (convolve.getBatchGroupCount() != 1)
      return true;
    int64_t batch = numbers.getOutputBatchDimension(),
            feature = numbers.getOutputFeatureDimension();
    found.operands[0][numbers.getInputBatchDimension()] = found.results[0][batch] =
        found.add(output()[batch]);
    if (convolve.getFeatureGroupCount() == 1)
      found.operands[1][numbers.getKernelOutputFeatureDimension()] = found.results[0][feature] =
          found.add(output()[feature]);
    return true;
  }

  /// The result runs along the indices, and along what a slice takes whole of the operand.
  bool gather(GatherOp lookup) {
    GatherDimensionNumbersAttr numbers = lookup.getDimensionNumbers();
    SmallVector<int64_t> dropped =
        joined(numbers.getCollapsedSliceDims(), numbers.getOperandBatchingDims());
    int64_t inOperand = 0, inIndices = 0;
    for (auto [d, size] : llvm::enumerate(output())) {
      if (!llvm::is_contained(numbers.getOffsetDims(), int64_t(d))) {
        inIndices += inIndices == numbers.getIndexVectorDim();
        found.operands[1][inIndices++] = found.results[0][d] = found.add(size);
        continue;
      }
      while (llvm::is_contained(dropped, inOperand))
        ++inOperand;
      if (size != kDynamic && size == input()[inOperand])
        found.operands[0][inOperand] = found.results[0][d] = found.add(size);
      ++inOperand;
    }
    for (auto [own, ofIndices] :
         llvm::zip(numbers.getOperandBatchingDims(), numbers.getStartIndicesBatchingDims()))
      found.operands[0][own] = found.operands[1][ofIndices];
    return true;
  }

  /// Each batch has its own indices and updates.
  bool scatter(ScatterOp update) {
    ScatterDimensionNumbersAttr numbers = update.getScatterDimensionNumbers();
    unsigned count = op->getNumResults();
    auto alongIndices =
        llvm::filter_to_vector(llvm::seq<int64_t>(input(count + 1).size()), [&](int64_t d) {
          return !llvm::is_contained(numbers.getUpdateWindowDims(), d);
        });
    for (auto [own, ofIndices] :
         llvm::zip(numbers.getInputBatchingDims(), numbers.getScatterIndicesBatchingDims())) {
      Factors::OfDimension batch = found.operands[count][ofIndices] = found.add(input()[own]);
      int64_t ofUpdates = alongIndices[ofIndices - (ofIndices > numbers.getIndexVectorDim())];
      for (unsigned number : llvm::seq(count))
        found.operands[number][own] = found.results[number][own] =
            found.operands[count + 1 + number][ofUpdates] = batch;
    }
    return true;
  }

  bool batchNorm(int64_t feature) {
    Factors::OfTensor all =
        found.add(input(), isa<BatchNormTrainingOp>(op) ? Factor::Whole : Factor::Parallel);
    for (unsigned factor : all[feature])
      found.factors[factor].role = Factor::Parallel;
    for (Factors::OfTensor &tensor : llvm::concat<Factors::OfTensor>(found.operands, found.results))
      tensor = tensor.size() == all.size() ? all : Factors::OfTensor{all[feature]};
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
