#include "hlokit/sdy/Checker.h"

namespace mlir::sdy {
namespace {

/// That each value outside a manual computation, cut by its sharding, is the one inside.
LogicalResult checkPieces(const Checker &check, StringRef kind, TypeRange outside, TypeRange inside,
                          TensorShardingPerValueAttr shardings, ArrayRef<StringAttr> manualAxes) {
  HLOKIT_TRY(check.shardings(kind, shardings, outside));
  if (outside.size() != inside.size())
    return check.refuse("has ", outside.size(), " ", kind, "(s), but its body has ", inside.size());
  for (auto [index, whole, piece] : llvm::enumerate(outside, inside)) {
    Type expected = whole;
    if (auto tensor = dyn_cast<RankedTensorType>(whole)) {
      TensorShardingAttr sharding = shardings.getShardings()[index];
      MeshAttr mesh = check.mesh(sharding);
      SmallVector<AxisParts> cuts = manualParts(sharding, mesh, tensor.getRank(), manualAxes);
      for (auto [size, parts, dimension] :
           llvm::zip(tensor.getShape(), cuts, sharding.getDimShardings())) {
        if (parts != partsOf(dimension.getAxes().take_front(parts.size()), mesh))
          return check.refuse("the manual axes of ", kind, " #", index, " must come first in ",
                              spell(dimension));
        if (!ShapedType::isDynamic(size) && size % pieceCount(parts))
          return check.refuse(kind, " #", index, " has a size of ", size,
                              ", which cannot be cut into ", pieceCount(parts), " equal pieces");
      }
      expected =
          RankedTensorType::get(localShape(tensor.getShape(), cuts), tensor.getElementType());
    }
    if (piece != expected)
      return check.refuse(kind, " #", index, " must be ", expected, " in the body, but is ", piece);
  }
  return success();
}

TypeRange returnedTypes(Region &body) { return body.front().getTerminator()->getOperandTypes(); }

} // namespace

ParseResult parseBody(OpAsmParser &parser, Region &body) {
  SmallVector<OpAsmParser::Argument> arguments;
  return failure(parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren,
                                          /*allowType=*/true,
                                          /*allowAttrs=*/true) ||
                 parser.parseRegion(body, arguments));
}

void printBody(OpAsmPrinter &printer, Operation *, Region &body) {
  printer << '(';
  for (BlockArgument argument : body.getArguments())
    (printer << (argument.getArgNumber() ? ", " : "")).printRegionArgument(argument);
  (printer << ") ").printRegion(body, /*printEntryBlockArgs=*/false);
}

LogicalResult ManualComputationOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Checker check(*this, symbols);
  ArrayRef<StringAttr> manualAxes = getManualAxes();
  if (manualAxes.size() > kMostAxes)
    return check.refuse("has more manual axes than the limit of ", kMostAxes);
  for (StringAttr name : manualAxes)
    HLOKIT_TRY(check.notYetManual("manual_axes", name));
  HLOKIT_TRY(checkPieces(check, "operand", getOperandTypes(), getBody().getArgumentTypes(),
                         getInShardings(), manualAxes));
  HLOKIT_TRY(checkPieces(check, "result", getResultTypes(), returnedTypes(getBody()),
                         getOutShardings(), manualAxes));
  if (manualAxes.empty())
    return success();

  MeshAttr common;
  for (TensorShardingPerValueAttr side : {getInShardings(), getOutShardings()}) {
    for (TensorShardingAttr sharding : side.getShardings()) {
      MeshAttr mesh = check.mesh(sharding);
      if (!common || common.empty())
        common = mesh;
      else if (mesh != common && !mesh.empty())
        return check.refuse("needs one mesh, but has ", spell(common), " and ", spell(mesh));
    }
  }
  for (StringAttr name : manualAxes)
    if (common && !common.findAxis(name))
      return check.refuse("the manual axis ", name, " is not in the mesh ", spell(common));
  return success();
}

LogicalResult NamedComputationOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Checker check(*this, symbols);
  auto checkSide = [&](StringRef kind, TypeRange outside, TypeRange inside,
                       TensorShardingPerValueAttr shardings) {
    if (outside != inside)
      return check.refuse("has the ", kind, "s ", outside, ", but its body has ", inside);
    return shardings ? check.shardings(kind, shardings, outside) : success();
  };
  HLOKIT_TRY(
      checkSide("operand", getOperandTypes(), getBody().getArgumentTypes(), getInShardingsAttr()));
  return checkSide("result", getResultTypes(), returnedTypes(getBody()), getOutShardingsAttr());
}

} // namespace mlir::sdy
