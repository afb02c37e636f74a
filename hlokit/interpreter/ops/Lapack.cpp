// The custom calls that JAX writes for linear algebra when it exports for the CPU.

#include "hlokit/kernels/Lapack.h"

#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Matrices.h"
#include "hlokit/ir/Annotations.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// LAPACK counts its work space, several times the square of a side, in 32 bits.
constexpr int64_t kMostMatrixElements = 1 << 28;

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
void expectMatrices(const Call &call, size_t operands, size_t results, bool areSquare = false) {
  // With symbolic sizes, the shapes of the results follow as further operands.
  size_t shapes = call.op->hasAttr("indices_of_shape_operands") ? results : 0;
  if (call.operands.size() != operands + shapes || call.results.size() != results)
    fail("needs " + Twine(operands) + " operands and " + Twine(results) + " results");
  const Tensor &a = call.operands[0];
  if (a.rank() < 2 || a.type < ElementType::F32 ||
      (areSquare && a.shape.back() != a.shape[a.rank() - 2]))
    fail(Twine("needs ") + (areSquare ? "square " : "") +
         "matrices of float32, float64, complex64 or complex128");
}

Step planPotrf(Operation *op, Planner &) {
  return [isLower = lapackOption(op, "uplo", "LU") == 'L'](Call &call) {
    expectMatrices(call, 1, 2, /*areSquare=*/true);
    llvm::move(cholesky(call, call.operands[0], isLower), call.results.begin());
  };
}

Step planTrsm(Operation *op, Planner &) {
  char transpose = lapackOption(op, "trans_x", "NTC");
  TriangularSolve solve = {lapackOption(op, "side", "LR") == 'L',
                           lapackOption(op, "uplo", "LU") == 'L',
                           lapackOption(op, "diag", "NU") == 'U',
                           transpose == 'N'   ? Transpose::NO_TRANSPOSE
                           : transpose == 'T' ? Transpose::TRANSPOSE
                                              : Transpose::ADJOINT};
  return [solve](Call &call) {
    expectMatrices(call, 2, 1, /*areSquare=*/true);
    const Tensor &a = call.operands[0], &b = call.operands[1];
    if (a.type != b.type || a.rank() != b.rank() ||
        ArrayRef(a.shape).drop_back() !=
            ArrayRef((solve.form.isLeft ? b : swapLastTwo(b)).shape).drop_back())
      fail("needs a right-hand side that matches the triangular matrices");
    solve(call);
  };
}

/// The first operand of a call, as a copy that LAPACK may overwrite, and the results beside it.
class MatrixBatch {
public:
  MatrixBatch(const Call &call, size_t operands, size_t results, bool areSquare = false)
      : call(call) {
    expectMatrices(call, operands, results, areSquare);
    const Tensor &operand = call.operands[0];
    batch.assign(operand.shape.begin(), operand.shape.end() - 2);
    rows = operand.shape[operand.rank() - 2];
    columns = operand.shape.back();
    expectSmall(rows, columns);
    a = swapLastTwo(operand).writable();
  }

  int64_t diagonal() const { return std::min(rows, columns); }
  ElementType realType() const {
    return !isComplex(a.type)           ? a.type
           : a.type == ElementType::C64 ? ElementType::F32
                                        : ElementType::F64;
  }

  /// Zeros of these sizes for each matrix.
  Tensor allocate(ElementType type, ArrayRef<int64_t> sizes = {}) const {
    return Tensor::scalar(type, 0).broadcast(joined(batch, sizes)).writable();
  }
  Tensor allocateMatrices(int64_t height, int64_t width) const {
    expectSmall(height, width);
    return allocate(a.type, {width, height});
  }

  /// Another operand, which must hold a vector for each matrix.
  Tensor vectors(unsigned number, ElementType type) const {
    const Tensor &operand = call.operands[number];
    if (operand.type != type || operand.rank() == 0 ||
        ArrayRef(operand.shape).drop_back() != ArrayRef(batch))
      fail("needs a vector of " + numpyName(type) + " for each matrix in operand " + Twine(number));
    return Tensor(operand).writable();
  }

  /// Calls `factor` for each matrix, and gives the `info` of each.
  Tensor forEach(function_ref<int()> factor) {
    Tensor info = allocate(ElementType::I32);
    for (current = 0; current < info.size(); ++current) {
      call.checkCancelled();
      info.data<int32_t>()[current] = factor();
    }
    return info;
  }

  /// What belongs to the current matrix.
  template <typename T = void>
  T *part(const Tensor &all) const {
    int64_t size = product(ArrayRef(all.shape).drop_front(batch.size()));
    return reinterpret_cast<T *>(all.bytes + current * size * byteWidth(all.type));
  }
  ColumnMajor matrix(const Tensor &all) const {
    return {all.type, part(all), int(all.shape.back()), int(all.shape[all.rank() - 2])};
  }

  /// Transposed, which makes it column-major.
  Tensor a;
  int64_t rows, columns;

private:
  static void expectSmall(int64_t height, int64_t width) {
    if (checkedProduct({std::max<int64_t>(height, 1), std::max<int64_t>(width, 1)})
            .value_or(INT64_MAX) > kMostMatrixElements)
      fail("has a matrix of more than the limit of " + Twine(kMostMatrixElements) + " elements");
  }

  const Call &call;
  Dims batch;
  int64_t current = 0;
};

void give(Call &call, Tensors results) { llvm::move(results, call.results.begin()); }

void runGetrf(Call &call) {
  MatrixBatch batch(call, 1, 3);
  Tensor pivots = batch.allocate(ElementType::I32, batch.diagonal());
  Tensor info =
      batch.forEach([&] { return factorLu(batch.matrix(batch.a), batch.part<int32_t>(pivots)); });
  give(call, {swapLastTwo(batch.a), pivots, info});
}

void runGeqrf(Call &call) {
  MatrixBatch batch(call, 1, 2);
  Tensor scales = batch.allocate(batch.a.type, batch.diagonal());
  batch.forEach([&] { return factorQr(batch.matrix(batch.a), batch.part(scales)); });
  give(call, {swapLastTwo(batch.a), scales});
}

void runGeqp3(Call &call) {
  MatrixBatch batch(call, 2, 3);
  Tensor pivots = batch.vectors(1, ElementType::I32);
  if (pivots.shape.back() != batch.columns)
    fail("needs a pivot for each column");
  Tensor scales = batch.allocate(batch.a.type, batch.diagonal());
  batch.forEach([&] {
    return factorQr(batch.matrix(batch.a), batch.part(scales), batch.part<int32_t>(pivots));
  });
  give(call, {swapLastTwo(batch.a), pivots, scales});
}

void runOrgqr(Call &call) {
  MatrixBatch batch(call, 2, 1);
  Tensor scales = batch.vectors(1, batch.a.type);
  int64_t count = scales.shape.back();
  if (count > batch.columns || batch.columns > batch.rows)
    fail("needs no more reflections than columns, and no more columns than rows");
  batch.forEach(
      [&] { return multiplyReflections(batch.matrix(batch.a), batch.part(scales), count); });
  give(call, {swapLastTwo(batch.a)});
}

Step planSyevd(Operation *op, Planner &) {
  return [mode = lapackOption(op, "mode", "NV"),
          triangle = lapackOption(op, "uplo", "LU")](Call &call) {
    MatrixBatch batch(call, 1, 3, /*areSquare=*/true);
    Tensor values = batch.allocate(batch.realType(), batch.rows);
    Tensor info = batch.forEach([&] {
      return decomposeHermitian(batch.matrix(batch.a), mode, triangle, batch.part(values));
    });
    give(call, {swapLastTwo(batch.a), values, info});
  };
}

/// Zeros for a result that the call declares but does not compute.
Tensor unusedResult(const Call &call, unsigned number, ElementType type) {
  Dims shape;
  if (call.op->hasAttr("indices_of_shape_operands"))
    shape = call.operands.take_back(call.results.size())[number].integers();
  else if (number < call.op->getNumResults())
    if (auto declared = dyn_cast<RankedTensorType>(call.op->getResult(number).getType()))
      shape.assign(declared.getShape());
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }))
    fail("needs the shape of result " + Twine(number));
  return Tensor::scalar(type, 0).broadcast(shape);
}

template <bool usesQr>
Step planSvd(Operation *op, Planner &) {
  return [mode = lapackOption(op, "mode", "ASN")](Call &call) {
    MatrixBatch batch(call, 1, 5);
    auto vectorsAlong = [&](int64_t side) {
      return mode == 'A' ? side : mode == 'S' ? batch.diagonal() : 1;
    };
    Tensor values = batch.allocate(batch.realType(), batch.diagonal());
    Tensor u = batch.allocateMatrices(batch.rows, vectorsAlong(batch.rows));
    Tensor vt = batch.allocateMatrices(vectorsAlong(batch.columns), batch.columns);
    Tensor info = batch.forEach([&] {
      return decomposeSingular(batch.matrix(batch.a), mode, usesQr, batch.part(values),
                               batch.matrix(u), batch.matrix(vt));
    });
    give(call, {swapLastTwo(batch.a), values,
                mode == 'N' ? unusedResult(call, 2, u.type) : swapLastTwo(u),
                mode == 'N' ? unusedResult(call, 3, u.type) : swapLastTwo(vt), info});
  };
}

template <void (*run)(Call &)>
Step planWithoutOptions(Operation *, Planner &) {
  return run;
}

} // namespace

void registerLapack(Registry &registry) {
  for (StringRef type : {"s", "d", "c", "z"}) {
    auto add = [&](StringRef routine, Registry::PlanOp plan) {
      registry.addCustomCall(("lapack_" + type + routine + "_ffi").str(), Quantized::Expressed,
                             std::move(plan));
    };
    bool isReal = type == "s" || type == "d";
    add("potrf", planPotrf);
    add("trsm", planTrsm);
    add("getrf", planWithoutOptions<runGetrf>);
    add("geqrf", planWithoutOptions<runGeqrf>);
    add("geqp3", planWithoutOptions<runGeqp3>);
    add(isReal ? "orgqr" : "ungqr", planWithoutOptions<runOrgqr>);
    add(isReal ? "syevd" : "heevd", planSyevd);
    add("gesdd", planSvd<false>);
    add("gesvd", planSvd<true>);
  }
}

} // namespace hlokit
