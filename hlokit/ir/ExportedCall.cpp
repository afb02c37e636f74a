#include "hlokit/ir/ExportedCall.h"

#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

constexpr StringLiteral kExportedCall = "hlokit.exported_call";

/// Older releases of JAX pass an empty tensor for a token.
bool standsForToken(Type type) {
  return isa<TokenType>(type) ||
         type == RankedTensorType::get({0}, IntegerType::get(type.getContext(), 1));
}

} // namespace

std::optional<ExportedCall> ExportedCall::of(func::FuncOp function) {
  auto members = function->getAttrOfType<DictionaryAttr>(kExportedCall);
  if (!members || !members.contains("kept"))
    return std::nullopt;
  auto count = members.getAs<IntegerAttr>("inputs");
  auto kept = integersOf(members.get("kept"));
  auto platforms = members.getAs<ArrayAttr>("platforms");
  if (!count || !kept || !platforms || !llvm::all_of(platforms, llvm::IsaPred<StringAttr>))
    return std::nullopt;
  ExportedCall call{count.getValue().trySExtValue().value_or(-1), *kept,
                    llvm::to_vector_of<StringRef>(platforms.getAsValueRange<StringAttr>())};
  return call.fits(function) ? std::optional(call) : std::nullopt;
}

void ExportedCall::forget(func::FuncOp function) { function->removeAttr(kExportedCall); }

void ExportedCall::record(func::FuncOp function) const {
  if (inputCount == kept.size() && hiddenArguments(function) == 0)
    return forget(function);
  Builder builder(function);
  function->setAttr(kExportedCall,
                    builder.getDictionaryAttr({{"inputs", builder.getI64IntegerAttr(inputCount)},
                                               {"kept", builder.getI64TensorAttr(kept)},
                                               {"platforms", builder.getStrArrayAttr(platforms)}}));
}

bool ExportedCall::fits(func::FuncOp function) const {
  int64_t next = 0;
  for (int64_t position : kept) {
    if (position < next || position >= inputCount)
      return false;
    next = position + 1;
  }
  ArrayRef<Type> arguments = function.getArgumentTypes(), results = function.getResultTypes();
  if (inputCount < 0 || function.isExternal() || arguments.size() < kept.size() + takesPlatform() ||
      (takesPlatform() && !isTensorOf(arguments[0], Elements::Integer, 0)))
    return false;
  ArrayRef<Type> tokens = arguments.drop_back(kept.size()).drop_front(takesPlatform());
  return llvm::all_of(tokens, standsForToken) && results.take_front(tokens.size()) == tokens;
}

} // namespace hlokit
