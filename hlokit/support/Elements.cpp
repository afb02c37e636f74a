#include "hlokit/support/Elements.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace hlokit {

std::string packBooleans(StringRef bytes) {
  std::string packed(llvm::divideCeil(bytes.size(), 8), 0);
  for (auto [index, byte] : llvm::enumerate(bytes))
    packed[index / 8] |= (byte != 0) << index % 8;
  return packed;
}

uint64_t bytesPerElement(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * bytesPerElement(complex.getElementType());
  if (type.isIndex())
    return IndexType::kInternalStorageBitWidth / 8;
  return type.isIntOrFloat() ? llvm::divideCeil(type.getIntOrFloatBitWidth(), 8) : 0;
}

} // namespace hlokit
