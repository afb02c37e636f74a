#include "hlokit/compare/cut/SideBySide.h"

#include "hlokit/compare/Extract.h"
#include "hlokit/compare/cut/Piece.h"
#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/rewrite/Inline.h"

using namespace mlir;

namespace hlokit {

FailureOr<Case> sideBySide(const Case &whole, const RunOptions &options) {
  FailureOr<Case> fixed = withStaticShapes(whole);
  const Case &source = succeeded(fixed) ? *fixed : whole;
  // It starts as a copy, for the functions and meshes that the ops refer to.
  Case joint = Case::of(source.entry(), {}, {});
  OpBuilder builder(joint.entry());
  Location location = joint.entry().getLoc();
  auto function = func::FuncOp::create(builder, location, "main", builder.getFunctionType({}, {}));
  function->getNextNode()->erase();
  builder.setInsertionPointToEnd(function.addEntryBlock());

  // All of its values are alive at once.
  int64_t bytesLeft = 128 << 20, count = 0;
  SmallVector<Value> results;
  auto add = [&](StringRef, Case part) {
    int64_t bytes = 0;
    for (const Tensor &tensor : llvm::concat<const Tensor>(part.inputs, part.expected))
      bytes += tensor.size() * byteWidth(tensor.type);
    if (bytes > bytesLeft ||
        llvm::none_of(part.expected, [](const Tensor &each) { return isFloat(each.type); }))
      return success();
    bytesLeft -= bytes, ++count;
    SmallVector<Value> arguments;
    for (Type type : part.entry().getArgumentTypes())
      arguments.push_back(function.front().addArgument(type, builder.getUnknownLoc()));
    results.append(copyBody(builder, part.entry(), arguments, builder.getUnknownLoc()));
    joint.inputs.append(part.inputs);
    joint.expected.append(part.expected);
    return success();
  };
  QuietScope quiet(builder.getContext());
  if (failed(extractCases({source.entry()}, {}, {.inputs = source.inputs, .run = options}, add)) ||
      count < 2)
    return failure();
  func::ReturnOp::create(builder, location, results);
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), ValueRange(results).getTypes()));
  keepReachable(*joint.module);
  return joint;
}

} // namespace hlokit
