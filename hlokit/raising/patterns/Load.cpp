#include "hlokit/ir/Callees.h"
#include "hlokit/portable/Forms.h"
#include "hlokit/raising/Patterns.h"
#include "hlokit/raising/patterns/Graph.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace hlokit {
namespace {

using namespace patterns;

constexpr size_t kMostOps = 500;

/// Exporters call every entry function the same, so then the file gives the name.
std::string nameOf(func::FuncOp example, StringRef path) {
  StringRef name = example.getName();
  if (name == "main" || name == "forward")
    name = llvm::sys::path::stem(path);
  if (auto given = example->getAttrOfType<StringAttr>("hlokit.name"))
    name = given;
  return name.contains('.') ? name.str() : ("user." + name).str();
}

/// The number of ops that an occurrence has to match.
FailureOr<size_t> checkExample(func::FuncOp example, const SymbolTable &symbols) {
  auto error = [&] { return emitError(example.getLoc(), "pattern @") << example.getName() << " "; };
  if (!example.getBody().hasOneBlock() || example.getNumResults() == 0)
    return error() << "needs a body of one block, and a result";
  if (Callees::Summary summary = Callees(symbols).summarize(example);
      summary.hasEffects || summary.recursive)
    return error() << "must have no side effects and no recursion";

  Graph graph(symbols);
  SmallVector<Place> pending;
  for (Value result : example.front().getTerminator()->getOperands()) {
    Operation *op = graph.sourcesOf({result}).back().place.value.getDefiningOp();
    if (!op || isConstant(op))
      return error() << "has a result that only rearranges an argument or a constant";
    pending.push_back({result});
  }
  DenseSet<std::pair<Value, const Frame *>> seen;
  while (!pending.empty()) {
    auto [value, frame] = graph.sourcesOf(pending.pop_back_val()).back().place;
    if (!seen.insert({value, frame}).second)
      continue;
    if (seen.size() > kMostOps)
      return error() << "has more than " << kMostOps << " ops";
    if (!isa<RankedTensorType>(value.getType()))
      return error() << "may only hold ranked tensors, but has " << value.getType();
    if (Operation *op = value.getDefiningOp())
      for (Value operand : stepOf(op).operands)
        pending.push_back({operand, frame});
  }
  for (BlockArgument argument : example.getArguments())
    if (!seen.contains({argument, nullptr}))
      return error() << "does not use argument " << argument.getArgNumber();
  return seen.size();
}

} // namespace

FailureOr<std::vector<UserPattern>> loadPatterns(ArrayRef<std::string> paths,
                                                 MLIRContext *context) {
  std::multimap<size_t, UserPattern, std::greater<>> bySize;
  for (const std::string &path : paths) {
    auto file = std::make_shared<OwningOpRef<ModuleOp>>(loadProgram(path, context));
    if (!*file)
      return failure();
    SymbolTable symbols(**file);
    size_t before = bySize.size();
    for (auto example : (*file)->getOps<func::FuncOp>()) {
      if (!example.isPublic())
        continue;
      FailureOr<size_t> size = checkExample(example, symbols);
      HLOKIT_TRY(size);
      CompositeInfo info{nameOf(example, path)};
      if (auto attributes = example->getAttrOfType<DictionaryAttr>("hlokit.attributes"))
        info.attributes = attributes;
      if (auto version = example->getAttrOfType<IntegerAttr>("hlokit.version"))
        info.version = version.getValue().getLimitedValue(INT32_MAX);
      if (!stablehlo::CompositeOp::isValidName(info.name))
        return emitError(example.getLoc(), "'")
               << info.name << "' cannot be the name of a composite; one like 'acme.gelu' can";
      bySize.emplace(*size, UserPattern{info, example, file});
    }
    if (bySize.size() == before)
      return emitError(FileLineColLoc::get(context, path, 1, 1),
                       "a file of patterns needs a public function");
  }
  auto sorted = llvm::make_second_range(bySize);
  return std::vector<UserPattern>(sorted.begin(), sorted.end());
}

} // namespace hlokit
