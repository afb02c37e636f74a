#include "hlokit/compare/Place.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Text.h"

using namespace mlir;

namespace hlokit {

Place Place::of(Operation *op) {
  auto composite = dyn_cast<stablehlo::CompositeOp>(op);
  std::string source = hlokit::describe(op->getLoc());
  // Python's frames have a line and no column.
  StringRef place = StringRef(source).rtrim(": ");
  place.consume_back(":0");
  return {op->getName().getStringRef().str(),
          composite ? printable(composite.getName()) : "",
          printable(place, /*most=*/1000),
          {}};
}

std::string Place::describe() const {
  std::string text = (source.empty() ? "" : source + ": ") +
                     (composite.empty() ? op : "the composite " + composite);
  for (const std::string &outer : llvm::reverse(within))
    text += ", in " + outer;
  return text;
}

} // namespace hlokit
