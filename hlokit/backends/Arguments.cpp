#include "hlokit/backends/Arguments.h"

#include "hlokit/analysis/Ports.h"
#include "hlokit/ir/ExportedCall.h"
#include "hlokit/rewrite/Builder.h"
#include "hlokit/rewrite/Retype.h"
#include "hlokit/support/Text.h"
#include "hlokit/transforms/Entry.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// Its name, or else its position.
std::string argumentKey(func::FuncOp entry, unsigned position) {
  StringRef name = argumentName(entry, position);
  return name.empty() ? std::to_string(position) : printable(name);
}

bool isDynamic(Type type) {
  return isa<RankedTensorType>(type) && !cast<TensorType>(type).hasStaticShape();
}

LogicalResult readShape(func::FuncOp entry, StringRef text,
                        MutableArrayRef<std::vector<int64_t>> shapes) {
  auto [key, sizes] = text.rsplit('=');
  auto error = [&] {
    return emitError(UnknownLoc::get(entry.getContext()))
           << "the shape '" << printable(text) << "' ";
  };
  std::vector<int64_t> shape;
  for (StringRef size : llvm::split(sizes, 'x'))
    if (!text.ends_with("=") && (size.getAsInteger(10, shape.emplace_back()) || shape.back() < 0))
      return error() << "must be written as ARGUMENT=2x8, with the argument's name or position";

  auto keys = llvm::map_to_vector(llvm::seq(entry.getNumArguments()),
                                  [&](unsigned position) { return argumentKey(entry, position); });
  unsigned position = llvm::find(keys, key) - keys.begin();
  if (position == keys.size() && (key.getAsInteger(10, position) || position >= keys.size()))
    return error() << "is for no argument; the program takes " << printable(llvm::join(keys, ", "));
  Type type = entry.getArgumentTypes()[position];
  if (!isa<TensorType>(type) || !haveCompatibleShapes(type, cast<TensorType>(type).clone(shape)))
    return error() << "does not fit " << type;
  shapes[position] = shape;
  return success();
}

} // namespace

LogicalResult bindArguments(func::FuncOp entry, const std::map<unsigned, Tensor> &values) {
  if (values.empty())
    return success();
  if (entry.isExternal() || !SymbolTable::symbolKnownUseEmpty(entry, entry->getParentOp()))
    return entry.emitError("to bind its arguments, a function must have a body and no callers");
  TensorBuilder builder(entry.getLoc(), &entry.front(), entry.front().begin());
  BitVector bound(entry.getNumArguments());
  for (const auto &[position, tensor] : values) {
    BlockArgument argument = entry.getArgument(position);
    RankedTensorType type = tensor.mlirType(entry.getContext());
    if (!areCompatible(type, argument.getType()))
      return emitError(argument.getLoc())
             << "argument " << argumentKey(entry, position) << " must be " << argument.getType()
             << ", but is " << type;
    builder.setLoc(argument.getLoc());
    Value constant = builder.emit<ConstantOp>(Attribute(tensor.toAttribute(entry.getContext())));
    argument.replaceAllUsesWith(retype(builder, constant, argument.getType()));
    bound.set(position);
  }
  ExportedCall::forget(entry);
  return entry.eraseArguments(bound);
}

LogicalResult fixSizes(func::FuncOp entry, ArrayRef<std::string> given, int64_t dynamicSize) {
  std::vector<std::vector<int64_t>> shapes;
  for (Type type : entry.getArgumentTypes()) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    shapes.push_back(tensor ? tensor.getShape().vec() : std::vector<int64_t>());
    if (dynamicSize != 0)
      llvm::replace(shapes.back(), kDynamic, dynamicSize);
  }
  for (StringRef text : given)
    HLOKIT_TRY(readShape(entry, text, shapes));
  for (auto [position, shape] : llvm::enumerate(shapes)) {
    if (!llvm::is_contained(shape, kDynamic))
      continue;
    if (given.empty())
      return success();
    return emitError(entry.getLoc(), "argument ")
           << argumentKey(entry, position) << " is " << entry.getArgumentTypes()[position]
           << ", and needs a shape too";
  }
  return fixInputShapes(entry->getParentOfType<ModuleOp>(), shapes);
}

LogicalResult requireStaticSizes(func::FuncOp entry, StringRef backEnd) {
  for (auto [position, type] : llvm::enumerate(entry.getArgumentTypes())) {
    if (!isDynamic(type))
      continue;
    auto example = llvm::map_range(cast<RankedTensorType>(type).getShape(), [](int64_t size) {
      return size == kDynamic ? "8" : std::to_string(size);
    });
    return emitError(entry.getLoc())
           << backEnd << " needs static sizes, but argument " << argumentKey(entry, position)
           << " is " << type << ". Fix them with `hlokit prepare --shape "
           << argumentKey(entry, position) << "=" << llvm::join(example, "x")
           << "` or `--dynamic-size 8`, with the same options of Module.prepare or of the pass, or "
              "with --stablehlo-refine-arguments";
  }
  WalkResult result = entry->getParentOp()->walk<WalkOrder::PreOrder>([&](Operation *op)
                                                                          -> WalkResult {
    if (llvm::none_of(op->getResultTypes(), isDynamic))
      return WalkResult::advance();
    return emitError(op->getLoc())
           << backEnd << " needs static sizes, but those of this " << op->getName()
           << " depend on the values of the inputs. Give the model a fixed size here, with a mask";
  });
  return failure(result.wasInterrupted());
}

} // namespace hlokit
