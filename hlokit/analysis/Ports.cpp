#include "hlokit/analysis/Ports.h"

#include "hlokit/ir/Annotations.h"

using namespace mlir;

namespace hlokit {

StringRef argumentName(func::FuncOp function, unsigned index) {
  if (auto name = function.getArgAttrOfType<StringAttr>(index, kArgumentName))
    return name;
  if (!function.isExternal())
    if (auto name = dyn_cast<NameLoc>(function.getArgument(index).getLoc()))
      return name.getName();
  return {};
}

StringRef resultName(func::FuncOp function, unsigned index) {
  auto name = function.getResultAttrOfType<StringAttr>(index, kResultName);
  return name ? name.getValue() : StringRef();
}

} // namespace hlokit
