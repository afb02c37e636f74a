#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Matrices.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Features.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// What the three batch normalisations share.
class Normalization {
public:
  template <typename Op>
  Normalization(Op op, const Tensor &operand)
      : epsilon(op.getEpsilon().convertToDouble()), type(operand.type), shape(operand.shape) {
    int64_t feature = op.getFeatureIndex();
    folded = {product(ArrayRef(shape).take_front(feature)), shape[feature],
              product(ArrayRef(shape).drop_front(feature + 1))};
    x = fold(operand);
  }

  Tensor fold(const Tensor &whole) const { return whole.as(computeType(type)).reshaped(folded); }
  Tensor unfold(const Tensor &rows) const { return rows.as(type).reshaped(shape); }

  static PerFeature read(const Tensor &vector) {
    Tensor wide = widened(vector);
    return {wide.data<double>(), wide.data<double>() + wide.size()};
  }
  Tensor write(const PerFeature &values) const {
    return Tensor::borrow(ElementType::F64, folded[1], values.data()).writable().as(type);
  }

  PerFeature average(PerFeature sums) const {
    for (double &sum : sums)
      sum /= double(folded[0]) * folded[2];
    return sums;
  }
  PerFeature overDeviation(PerFeature values, const PerFeature &variance) const {
    for (auto [value, spread] : llvm::zip_equal(values, variance))
      value /= std::sqrt(spread + epsilon);
    return values;
  }

  static Tensor scaled(const Tensor &rows, const PerFeature &center, const PerFeature &factor,
                       const PerFeature &offset) {
    Tensor out = Tensor::allocate(rows.type, rows.shape);
    scaleFeatures(rows, center, factor, offset, out);
    return out;
  }
  Tensor normalize(const Call &call, const PerFeature &mean, const PerFeature &variance) const {
    return unfold(
        scaled(x, mean, overDeviation(read(call.operands[1]), variance), read(call.operands[2])));
  }

  Tensor x;

private:
  double epsilon;
  ElementType type;
  Dims shape, folded;
};

void runInference(Call &call) {
  Normalization norm(BatchNormInferenceOp(call.op), call.operands[0]);
  call.results[0] = norm.normalize(call, Normalization::read(call.operands[3]),
                                   Normalization::read(call.operands[4]));
}

void runTraining(Call &call) {
  Normalization norm(BatchNormTrainingOp(call.op), call.operands[0]);
  PerFeature mean = norm.average(sumFeatures(norm.x));
  PerFeature variance = norm.average(sumFeatureProducts(norm.x, mean, norm.x, mean));
  call.results[0] = norm.normalize(call, mean, variance);
  call.results[1] = norm.write(mean);
  call.results[2] = norm.write(variance);
}

void runGradient(Call &call) {
  Normalization norm(BatchNormGradOp(call.op), call.operands[0]);
  PerFeature mean = Normalization::read(call.operands[2]), zeros(mean.size());
  PerFeature variance = Normalization::read(call.operands[3]);
  PerFeature factor = norm.overDeviation(Normalization::read(call.operands[1]), variance);
  Tensor gradient = norm.fold(call.operands[4]);
  PerFeature ofOffset = sumFeatures(gradient);
  PerFeature ofScale =
      norm.overDeviation(sumFeatureProducts(gradient, zeros, norm.x, mean), variance);

  PerFeature slope = norm.average(norm.overDeviation(ofScale, variance));
  for (auto [value, scale] : llvm::zip_equal(slope, factor))
    value *= -scale;
  Tensor direct = Normalization::scaled(gradient, norm.average(ofOffset), factor, zeros);
  Tensor throughVariance = Normalization::scaled(norm.x, mean, slope, zeros);
  Tensor sum = Tensor::allocate(direct.type, direct.shape);
  reducerLoop(Reducer::Add, sum.type)(sum.bytes, direct.bytes, throughVariance.bytes, nullptr,
                                      sum.size(), 0);
  call.results[0] = norm.unfold(sum);
  call.results[1] = norm.write(ofScale);
  call.results[2] = norm.write(ofOffset);
}

} // namespace

void registerLinalg(Registry &registry) {
  registry.add<CholeskyOp>(Quantized::Expressed, [](CholeskyOp op, Planner &) -> Step {
    return [isLower = op.getLower()](Call &call) {
      call.results[0] = cholesky(call, call.operands[0], isLower)[0];
    };
  });
  registry.add<TriangularSolveOp>(
      Quantized::Expressed, [](TriangularSolveOp op, Planner &) -> Step {
        return TriangularSolve{op.getLeftSide(), op.getLower(), op.getUnitDiagonal(),
                               op.getTransposeA()};
      });

  for (auto [name, run] : {std::pair(BatchNormInferenceOp::getOperationName(), &runInference),
                           std::pair(BatchNormTrainingOp::getOperationName(), &runTraining),
                           std::pair(BatchNormGradOp::getOperationName(), &runGradient)})
    registry.add(name, Quantized::Expressed, [run](Operation *, Planner &) -> Step { return run; });
}

} // namespace hlokit
