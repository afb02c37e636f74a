#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Features.h"
#include "hlokit/kernels/Fourier.h"
#include "hlokit/kernels/Triangular.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using Complex = std::complex<double>;

void transformAlong(const Call &call, const Tensor &data, int64_t d, bool isInverse) {
  ArrayRef<int64_t> shape = data.shape;
  fourierTransform(data.data<Complex>(), product(shape.take_front(d)), shape[d],
                   product(shape.drop_front(d + 1)), isInverse, [&] { call.checkCancelled(); });
}

/// The whole spectrum of real signals of `length`, from its first half.
Tensor mirrorSpectrum(const Tensor &half, int64_t length) {
  Dims shape = half.shape;
  int64_t given = std::exchange(shape.back(), length);
  Tensor whole = Tensor::allocate(ElementType::C128, shape);
  for (int64_t row = 0; row * length < whole.size(); ++row) {
    const Complex *from = half.data<Complex>() + row * given;
    for (int64_t i = 0; i < length; ++i)
      whole.data<Complex>()[row * length + i] = i < given ? from[i] : std::conj(from[length - i]);
  }
  return whole;
}

/// Works in double precision, so that the error of a single-precision result is its rounding.
Step planFft(FftOp op, Planner &planner) {
  return [kind = op.getFftType(), lengths = op.getFftLength(),
          type = planner.typeOf(op.getResult())](Call &call) {
    bool isInverse = kind == FftType::IFFT || kind == FftType::IRFFT;
    Tensor data = std::exchange(call.operands[0], {}).as(ElementType::C128);
    data = std::move(data).writable();
    int64_t last = data.rank() - 1;
    if (kind != FftType::IRFFT)
      transformAlong(call, data, last, isInverse);
    if (kind == FftType::RFFT && data.shape[last] > 0) {
      Dims shape = data.shape;
      shape[last] = shape[last] / 2 + 1;
      data = data.strided(shape, data.strides).writable();
    }
    for (int64_t d = data.rank() - lengths.size(); d < last; ++d)
      transformAlong(call, data, d, isInverse);
    if (kind == FftType::IRFFT) {
      data = mirrorSpectrum(data, lengths.back());
      transformAlong(call, data, last, isInverse);
    }
    call.results[0] = data.as(type);
  };
}

Tensor swapLastTwo(const Tensor &matrices) {
  auto order = llvm::to_vector(llvm::seq(matrices.rank()));
  std::swap(order.back(), order[order.size() - 2]);
  return matrices.transposed(order);
}

Tensor widened(const Tensor &x) {
  return x.as(isComplex(x.type) ? ElementType::C128 : ElementType::F64);
}

/// Returns the factor, and LAPACK's `info` for each matrix.
Tensors cholesky(const Call &call, const Tensor &a, bool isLower) {
  Tensor upper = widened(isLower ? swapLastTwo(a) : a).writable();
  Tensor failures = Tensor::allocate(ElementType::I32, ArrayRef(a.shape).drop_back(2));
  factorCholesky(upper, failures.data<int32_t>(), [&] { call.checkCancelled(); });
  upper = upper.as(a.type);
  return {isLower ? swapLastTwo(upper) : upper, failures};
}

struct Solve {
  bool isLeft, isLower, hasUnitDiagonal;
  Transpose transpose;

  /// Every form is a lower solve from the left on transposed or reversed views.
  void operator()(Call &call) const {
    Tensor a = call.operands[0], b = call.operands[1];
    bool transposesA = (transpose != Transpose::NO_TRANSPOSE) == isLeft;
    if (transposesA)
      a = swapLastTwo(a);
    if (!isLeft)
      b = swapLastTwo(b);
    Dims rows, rowsAndColumns;
    if (isLower == transposesA) {
      rows = {a.rank() - 2};
      rowsAndColumns = {a.rank() - 2, a.rank() - 1};
    }
    Tensor x = widened(b.reversed(rows)).writable();
    solveLower(widened(a.reversed(rowsAndColumns)),
               {hasUnitDiagonal, transpose == Transpose::ADJOINT}, x,
               [&] { call.checkCancelled(); });
    x = x.as(b.type).reversed(rows);
    call.results[0] = isLeft ? x : swapLastTwo(x);
  }
};

/// A one-letter option of a LAPACK call as JAX writes it, which must be one of `allowed`.
char lapackOption(Operation *op, StringRef name, StringRef allowed) {
  auto options = op->getAttrOfType<DictionaryAttr>(kMhloBackendConfig);
  if (!options)
    options = op->getAttrOfType<DictionaryAttr>("backend_config");
  auto option = options ? options.getAs<IntegerAttr>(name) : nullptr;
  char letter = option ? option.getValue().getLimitedValue(127) : 0;
  if (!allowed.contains(letter))
    fail("needs the option '" + name + "' to be the code of one of the letters " + allowed);
  return letter;
}

/// No verifier has seen the operands of a custom call.
void expectSquareMatrices(const Call &call, size_t operands, size_t results) {
  // With symbolic sizes, the shapes of the results follow as further operands.
  size_t shapes = call.op->hasAttr("indices_of_shape_operands") ? results : 0;
  if (call.operands.size() != operands + shapes || call.results.size() != results)
    fail("needs " + Twine(operands) + " operands and " + Twine(results) + " results");
  const Tensor &a = call.operands[0];
  if (a.rank() < 2 || a.shape.back() != a.shape[a.rank() - 2] ||
      !(isFloat(a.type) || isComplex(a.type)))
    fail("needs square matrices of floating-point or complex numbers");
}

Step planPotrf(Operation *op, Planner &) {
  return [isLower = lapackOption(op, "uplo", "LU") == 'L'](Call &call) {
    expectSquareMatrices(call, 1, 2);
    llvm::move(cholesky(call, call.operands[0], isLower), call.results.begin());
  };
}

Step planTrsm(Operation *op, Planner &) {
  char transpose = lapackOption(op, "trans_x", "NTC");
  Solve solve = {lapackOption(op, "side", "LR") == 'L', lapackOption(op, "uplo", "LU") == 'L',
                 lapackOption(op, "diag", "NU") == 'U',
                 transpose == 'N'   ? Transpose::NO_TRANSPOSE
                 : transpose == 'T' ? Transpose::TRANSPOSE
                                    : Transpose::ADJOINT};
  return [solve](Call &call) {
    expectSquareMatrices(call, 2, 1);
    const Tensor &a = call.operands[0], &b = call.operands[1];
    if (a.type != b.type || a.rank() != b.rank() ||
        ArrayRef(a.shape).drop_back() !=
            ArrayRef((solve.isLeft ? b : swapLastTwo(b)).shape).drop_back())
      fail("needs a right-hand side that matches the triangular matrices");
    solve(call);
  };
}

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
  registry.add<FftOp>(Quantized::Expressed, planFft);
  registry.add<CholeskyOp>(Quantized::Expressed, [](CholeskyOp op, Planner &) -> Step {
    return [isLower = op.getLower()](Call &call) {
      call.results[0] = cholesky(call, call.operands[0], isLower)[0];
    };
  });
  registry.add<TriangularSolveOp>(
      Quantized::Expressed, [](TriangularSolveOp op, Planner &) -> Step {
        return Solve{op.getLeftSide(), op.getLower(), op.getUnitDiagonal(), op.getTransposeA()};
      });
  // JAX writes these two ops as calls of LAPACK when it exports for the CPU.
  for (std::string prefix : {"lapack_s", "lapack_d", "lapack_c", "lapack_z"}) {
    registry.addCustomCall(prefix + "potrf_ffi", Quantized::Expressed, planPotrf);
    registry.addCustomCall(prefix + "trsm_ffi", Quantized::Expressed, planTrsm);
  }

  for (auto [name, run] : {std::pair(BatchNormInferenceOp::getOperationName(), &runInference),
                           std::pair(BatchNormTrainingOp::getOperationName(), &runTraining),
                           std::pair(BatchNormGradOp::getOperationName(), &runGradient)})
    registry.add(name, Quantized::Expressed, [run](Operation *, Planner &) -> Step { return run; });
}

} // namespace hlokit
