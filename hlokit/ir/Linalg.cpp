#include "hlokit/ir/Families.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

LogicalResult checkSquareMatrices(const Rules &rules, Constraint rank, Constraint square, Value a) {
  Extents extents = extentsOf(a);
  if (extents.size() < 2)
    return rules.broken(rank, "a must have rank 2 or more, but is ", a.getType());
  if (!areCompatible(extents.end()[-2], extents.back()))
    return rules.broken(square, "a must hold square matrices, but is ", a.getType());
  return success();
}

FailureOr<Type> transformedElement(const Rules &rules, FftType kind, Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  bool isPart = isa<FloatType>(element) && elementKind(ComplexType::get(element));
  if (kind == FftType::RFFT ? !isPart : !complex)
    return rules.broken("C2", stringifyFftType(kind), " takes ",
                        kind == FftType::RFFT ? "f16, bf16, f32 or f64" : "complex numbers",
                        ", not ", element);
  if (kind == FftType::RFFT)
    return Type(ComplexType::get(element));
  return kind == FftType::IRFFT ? complex.getElementType() : element;
}

} // namespace

LogicalResult CholeskyOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  types.push_back(op.getA().getType());
  return checkSquareMatrices(rules, "C2", "C3", op.getA());
}
LogicalResult CholeskyOp::verify() { return verifyInferredTypes(*this, "C1", "C1"); }

LogicalResult TriangularSolveOp::inferTypes(const Rules &rules, Adaptor op,
                                            SmallVectorImpl<Type> &types) {
  TypeRange given = op.getOperands().getTypes();
  HLOKIT_TRY(rules.sameBaselineElement("C1", "a and b", given));
  HLOKIT_TRY(checkSquareMatrices(rules, "C2", "C3", op.getA()));
  Extents a = extentsOf(op.getA()), b = extentsOf(op.getB());
  if (a.size() != b.size())
    return rules.broken("C2", "a and b must have one rank, but are ", given);
  if (!areCompatible(ArrayRef(a).drop_back(2), ArrayRef(b).drop_back(2)))
    return rules.broken("C3", "a and b must have the same batch, but are ", given);
  if (!areCompatible(a.back(), b.end()[op.getLeftSide() ? -2 : -1]))
    return rules.broken("C3", "b must have ", a.back(), op.getLeftSide() ? " rows" : " columns",
                        ", but is ", given[1]);
  if (op.getTransposeA() == Transpose::TRANSPOSE_INVALID)
    return rules.broken("I6", "transpose_a must be NO_TRANSPOSE, TRANSPOSE or ADJOINT");
  types.push_back(given[1]);
  return success();
}
LogicalResult TriangularSolveOp::verify() { return verifyInferredTypes(*this, "C4", "C4"); }

LogicalResult FftOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  Extents extents = extentsOf(op.getOperand());
  ArrayRef<int64_t> lengths = op.getFftLength();
  FftType kind = op.getFftType();
  if (lengths.empty() || lengths.size() > 3)
    return rules.broken("C3", "fft_length must have 1 to 3 entries, but is ", lengths);
  if (lengths.size() > extents.size())
    return rules.broken("C1", "fft_length ", lengths, " is longer than the rank ", extents.size());
  FailureOr<Type> element = transformedElement(rules, kind, getElementTypeOrSelf(op.getOperand()));
  HLOKIT_TRY(element);
  if (kind == FftType::RFFT || kind == FftType::IRFFT) {
    HLOKIT_TRY(rules.atLeast("C4", "fft_length", lengths, 0));
    Extents points(lengths.begin(), lengths.end()), frequencies = points;
    frequencies.back() = lengths.back() == 0 ? 0 : lengths.back() / 2 + 1;
    ArrayRef<Extent> from = kind == FftType::RFFT ? points : frequencies;
    if (!areCompatible(ArrayRef(extents).take_back(from.size()), from))
      return rules.broken(kind == FftType::RFFT ? "C4" : "C5", "for fft_length ", lengths,
                          " the operand's shape must end in ", from, ", but is ",
                          ArrayRef(extents));
    extents.back() = kind == FftType::RFFT ? frequencies.back() : points.back();
  }
  types.push_back(tensorOf(extents, *element));
  return success();
}
LogicalResult FftOp::verify() { return verifyInferredTypes(*this, "C5", "C2"); }

} // namespace mlir::stablehlo
