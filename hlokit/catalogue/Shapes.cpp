#include "hlokit/catalogue/Entries.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::catalogue {

LogicalResult checkResult(const Rules &rules, Value result, ArrayRef<int64_t> shape, Type element) {
  if (getElementTypeOrSelf(result) != element)
    return rules.broken("", "needs a result of ", element, ", but has ", result.getType());
  return checkShape(rules, "a result", result, shape);
}

LogicalResult checkList(const Rules &rules, CompositeOp op, StringRef name, size_t count,
                        int64_t least) {
  SmallVector<int64_t> list = integersOf(op, name);
  auto isAllowed = [&](int64_t number) { return number >= least && llvm::isInt<32>(number); };
  if (list.size() == count && llvm::all_of(list, isAllowed))
    return success();
  return rules.broken("", "needs ", count, " number(s) from ", least, " to 2^31 - 1 for '", name,
                      "', but has ", ArrayRef(list));
}

Factors::OfTensor addFactors(Factors &found, Value value, ArrayRef<int64_t> whole) {
  Factors::OfTensor added;
  for (auto [dimension, size] : llvm::enumerate(tensorType(value).getShape()))
    added.push_back(found.add(
        size, llvm::is_contained(whole, int64_t(dimension)) ? Factor::Whole : Factor::Parallel));
  return added;
}

Factors factorsApartFrom(CompositeOp op, ArrayRef<int64_t> changed) {
  Factors found;
  Factors::OfTensor x = addFactors(found, op.getOperand(0), changed);
  found.operands = {x};
  for (int64_t dimension : changed)
    x[dimension] = found.add(tensorType(op.getResult(0)).getDimSize(dimension), Factor::Whole);
  found.results.assign(op.getNumResults(), x);
  return found;
}

} // namespace hlokit::catalogue
