#include "hlokit/io/Bytecode.h"

#include "hlokit/io/Booleans.h"
#include "hlokit/ir/Extents.h"
#include "hlokit/ir/Limits.h"
#include "hlokit/portable/Elements.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace hlokit {
namespace {

/// MLIR's own reader trusts a constant's data to fit its type, and so would also misread the
/// booleans of later versions. Any other attribute is left to it.
LogicalResult readDenseConstant(DialectBytecodeReader &reader, StringRef dialect,
                                Attribute &attribute) {
  constexpr uint64_t kDenseElementsCode = 18;
  uint64_t code;
  if (dialect != "builtin" || failed(reader.readVarInt(code)) || code != kDenseElementsCode)
    return success();
  ShapedType type;
  ArrayRef<char> data;
  if (failed(reader.readType(type)) || failed(reader.readBlob(data)))
    return failure();

  Type element = type.getElementType();
  std::optional<int64_t> count =
      type.hasStaticShape() ? stablehlo::checkedProduct(type.getShape()) : std::nullopt;
  std::string packed;
  if (element.isInteger(1) && count == data.size()) {
    packed = packBooleans({data.data(), data.size()});
    data = {packed.data(), packed.size()};
  } else if (element.isInteger(1) && count > 8 && data == ArrayRef<char>{1}) {
    data = {"\xFF", 1};
  }
  bool isSplat;
  if (!count || !(element.isIntOrIndexOrFloat() || isa<ComplexType>(element)) ||
      !DenseElementsAttr::isValidRawBuffer(type, data, isSplat))
    return reader.emitError() << data.size() << " bytes cannot be a constant of type " << type;
  attribute = DenseElementsAttr::getFromRawBuffer(type, data);
  return success();
}

} // namespace

Buffer alignForBytecode(Buffer bytes) {
  constexpr llvm::Align alignment = llvm::Align::Constant<64>();
  if (llvm::isAddrAligned(alignment, bytes->getBufferStart()))
    return bytes;
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytes->getBufferSize(), bytes->getBufferIdentifier(), alignment);
  if (!copy)
    llvm::report_bad_alloc_error("cannot copy the bytecode");
  llvm::copy(bytes->getBuffer(), copy->getBufferStart());
  return copy;
}

OwningOpRef<ModuleOp> readBytecode(Buffer bytes, MLIRContext *context) {
  uint64_t size = bytes->getBufferSize();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(alignForBytecode(std::move(bytes)), {});
  ParserConfig config(context, /*verifyAfterParse=*/false);
  config.getBytecodeReaderConfig().attachAttributeCallback(readDenseConstant);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, config);
  if (!module || failed(checkNesting(*module, size)) || failed(verify(*module)))
    return nullptr;
  return module;
}

} // namespace hlokit
