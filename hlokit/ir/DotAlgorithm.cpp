#include "hlokit/ir/Attributes.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::stablehlo {
namespace {

/// Whether some back end implements the combination; the format admits no others.
bool isKnownAlgorithm(Type lhs, Type rhs, Type accumulation, int64_t steps, bool imprecise) {
  auto isFloat8 = [](Type type) {
    return type.getIntOrFloatBitWidth() == 8 && !isa<Float8E8M0FNUType>(type);
  };
  if (isFloat8(lhs) && isFloat8(rhs) && steps == 1)
    return accumulation.isF32();
  if (lhs != rhs || imprecise)
    return false;
  if (steps == 1 && accumulation == lhs)
    return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(lhs);
  if (!accumulation.isF32())
    return false;
  if (isa<Float8E4M3FNType>(lhs))
    return steps == 3 || steps == 4;
  if (lhs.isBF16())
    return llvm::is_contained({1, 3, 6, 9}, steps);
  return lhs.isTF32() ? steps == 1 || steps == 3 : lhs.isF16() && steps == 1;
}

} // namespace

LogicalResult DotAlgorithmAttr::verify(function_ref<InFlightDiagnostic()> emitError, Type lhs,
                                       Type rhs, Type accumulation, int64_t lhsComponents,
                                       int64_t rhsComponents, int64_t steps, bool imprecise) {
  for (auto [name, type, constraint] :
       {std::tuple{"lhs_precision_type", lhs, "I8"}, std::tuple{"rhs_precision_type", rhs, "I9"},
        std::tuple{"accumulation_type", accumulation, "I10"}})
    if (!isa<FloatType>(type))
      return emitError() << name << " must be a float type, but is " << type << " (" << constraint
                         << ")";
  for (auto [name, count, constraint] : {std::tuple{"lhs_component_count", lhsComponents, "C22"},
                                         std::tuple{"rhs_component_count", rhsComponents, "C23"},
                                         std::tuple{"num_primitive_operations", steps, "C24"}})
    if (count <= 0)
      return emitError() << name << " must be positive, but is " << count << " (" << constraint
                         << ")";
  if (lhsComponents == 1 && rhsComponents == 1 &&
      isKnownAlgorithm(lhs, rhs, accumulation, steps, imprecise))
    return success();
  return emitError() << "no back end has a dot algorithm from " << lhs << " (" << lhsComponents
                     << " components) and " << rhs << " (" << rhsComponents << " components) to "
                     << accumulation << " in " << steps << (imprecise ? " imprecise" : "")
                     << " operations";
}

} // namespace mlir::stablehlo
