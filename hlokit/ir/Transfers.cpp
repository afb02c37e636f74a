#include "hlokit/ir/Families.h"

namespace mlir::stablehlo {
namespace {

constexpr int64_t kDeviceToDevice = 1, kDeviceToHost = 2, kHostToDevice = 3;

LogicalResult checkTensorsThenToken(const Rules &rules, Constraint some, Constraint tensors,
                                    Constraint token, TypeRange results) {
  if (results.empty())
    return rules.broken(some, "must have at least a token as its result");
  if (!llvm::all_of(results.drop_back(), llvm::IsaPred<TensorType>))
    return rules.broken(tensors, "all results but the last must be tensors, but are ", results);
  if (!isa<TokenType>(results.back()))
    return rules.broken(token, "the last result must be a token, but is ", results.back());
  return success();
}

template <typename OpType>
LogicalResult verifyChannel(OpType op, int64_t hostChannel) {
  Rules rules(op);
  if (DenseIntElementsAttr pairs = op.getSourceTargetPairsAttr(); pairs && !pairs.empty())
    HLOKIT_TRY(checkSourceTargetPairs(rules, pairs));
  int64_t expected = op.getIsHostTransfer() ? hostChannel : kDeviceToDevice;
  if (op.getChannelHandle().getType() == expected)
    return success();
  return rules.broken("C5", "the channel's type must be ", expected, " when is_host_transfer is ",
                      op.getIsHostTransfer() ? "true" : "false", ", but is ",
                      op.getChannelHandle().getType());
}

} // namespace

ParseResult parseVariadicSameType(OpAsmParser &parser,
                                  ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                                  SmallVectorImpl<Type> &types, Type &result) {
  types.resize(operands.size());
  SmallVector<Type *> all = llvm::to_vector(llvm::make_pointer_range(types));
  all.push_back(&result);
  return parseSameTypeList(parser, all);
}

void printVariadicSameType(OpAsmPrinter &printer, Operation *op, ValueRange, TypeRange, Type) {
  printSameTypeList(printer, op);
}

LogicalResult InfeedOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(checkTensorsThenToken(rules, "C1", "C2", "C3", getResultTypes()));
  ArrayAttr layouts = getLayoutAttr();
  if (!layouts)
    return success();
  HLOKIT_TRY(rules.count("", "layout", layouts.size(), getNumResults() - 1));
  for (Attribute layout : layouts)
    if (!isa<ArrayAttr>(layout) ||
        !llvm::all_of(cast<ArrayAttr>(layout), llvm::IsaPred<IntegerAttr>))
      return rules.broken("", "a layout must be an array of integers, but is ", layout);
  return success();
}

LogicalResult SendOp::verify() { return verifyChannel(*this, kDeviceToHost); }

LogicalResult RecvOp::verify() {
  HLOKIT_TRY(verifyChannel(*this, kHostToDevice));
  return checkTensorsThenToken(Rules(*this), "", "", "", getResultTypes());
}

} // namespace mlir::stablehlo
