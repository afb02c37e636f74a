#include "hlokit/compare/Extract.h"

#include "hlokit/compare/cut/Piece.h"
#include "hlokit/compare/inputs/Trials.h"
#include "hlokit/compare/watch/Probes.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/support/Text.h"

#include <set>

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit {
namespace {

StringRef nameOfStep(Operation *op) {
  auto composite = dyn_cast<CompositeOp>(op);
  return composite ? composite.getName() : op->getName().getStringRef();
}

/// The steps that a run may come to, through calls and control flow, and whether each is reached
/// outside every composite.
llvm::MapVector<Operation *, bool> reachableSteps(func::FuncOp entry) {
  SymbolTable symbols(entry->getParentOp());
  llvm::MapVector<Operation *, bool> steps;
  std::set<std::pair<Block *, bool>> seen;
  for (SmallVector<std::pair<Block *, bool>> pending{{&entry.front(), true}}; !pending.empty();) {
    auto [block, isOutside] = pending.pop_back_val();
    if (!seen.emplace(block, isOutside).second)
      continue;
    for (Operation *op : stepsOf(*block)) {
      steps[op] |= isOutside;
      if (isControlFlow(op))
        for (Region &region : op->getRegions())
          pending.emplace_back(&region.front(), isOutside);
      if (func::FuncOp callee = Callees(symbols).calleeOf(op); callee && !callee.isExternal())
        pending.emplace_back(&callee.front(), isOutside && !isa<CompositeOp>(op));
    }
  }
  return steps;
}

/// Equal for ops that one kernel serves in the same way. Each use of a composite may have its own
/// copy of the decomposition, so that does not count.
std::string identityOf(Operation *step) {
  std::string text;
  llvm::raw_string_ostream os(text);
  step->walk([&](Operation *op) {
    os << op->getName() << ' ';
    for (NamedAttribute attribute : op->getAttrDictionary())
      if (attribute.getName() != "decomposition")
        os << attribute.getName() << attribute.getValue().getAsOpaquePointer();
    llvm::interleaveComma(op->getOperandTypes(), os);
    llvm::interleaveComma(op->getResultTypes(), os << "->");
  });
  return text;
}

std::string folderName(StringRef name) {
  std::string safe = name.take_front(100).ltrim(".-").str();
  std::ranges::replace_if(
      safe, [](char each) { return !llvm::isAlnum(each) && each != '.' && each != '-'; }, '_');
  return safe;
}

/// The name in the selection that picks the op, or an empty one if the op is picked without any.
std::optional<std::string> selectedAs(Operation *op, bool isOutside, const Selection &selection) {
  if (selection.composites.empty() && selection.ops.empty()) {
    bool isPlain = isOutside && !calleeName(op) && !isControlFlow(op) && op->getNumResults();
    return isa<CompositeOp>(op) || isPlain ? std::optional<std::string>("") : std::nullopt;
  }
  if (isa<CompositeOp>(op) && llvm::is_contained(selection.composites, nameOfStep(op)))
    return nameOfStep(op).str();
  for (const std::string &name : selection.ops)
    if (StringRef own = op->getName().getStringRef(); own == name || own == "stablehlo." + name)
      return name;
  return std::nullopt;
}

} // namespace

LogicalResult extractCases(const Subject &subject, const Selection &selection,
                           const CompareOptions &options,
                           function_ref<LogicalResult(StringRef, Case)> take) {
  FailureOr<std::unique_ptr<Trials>> trials = Trials::plan(subject, options);
  if (failed(trials))
    return failure();
  FailureOr<Trial> trial = (*trials)->make((*trials)->numbers().front());
  if (failed(trial))
    return failure();
  trials->reset();
  Case whole = Case::of(subject.function, trial->arguments, {});
  if (FailureOr<Case> fixed = withStaticShapes(whole); succeeded(fixed))
    whole = std::move(*fixed);

  ProbedProgram program(whole.entry());
  std::set<std::string> matched, present, taken;
  llvm::StringMap<int> counts;
  for (const auto &reached : reachableSteps(whole.entry())) {
    Operation *step = reached.first;
    if (isa<CompositeOp>(step))
      present.insert(printable(nameOfStep(step)));
    std::optional<std::string> name = selectedAs(step, reached.second, selection);
    if (!name)
      continue;
    matched.insert(*name);
    SmallVector<Value> sources = llvm::map_to_vector(
        sourcesOf(step), [&](Value source) { return program.copies.lookup(source); });
    auto write = [&, step, key = identityOf(step)](ArrayRef<Tensor> inputs) {
      if (!taken.insert(key).second)
        return;
      FailureOr<Case> made = Cutout(step).complete(inputs, options.run);
      if (failed(made))
        fail("cannot be run by itself");
      std::string stem = folderName(nameOfStep(step));
      if (failed(take(stem + "-" + std::to_string(++counts[stem]), std::move(*made))))
        fail("could not be saved as a case");
    };
    program.watchBefore(program.copies.lookup(step), sources, write);
  }

  Location location = subject.function.getLoc();
  for (const std::string &name : selection.composites)
    if (!matched.contains(name))
      return emitError(location) << "the program has no composite '" << printable(name) << "'; "
                                 << (present.empty() ? "it has none, and --hlokit-raise-composites "
                                                       "may find some"
                                                     : "it has " + llvm::join(present, ", "));
  for (const std::string &name : selection.ops)
    if (!matched.contains(name))
      return emitError(location) << "the program has no op '" << printable(name) << "'";
  if (failed(program.run(whole.inputs, options.run)))
    return failure();
  if (taken.empty())
    return emitError(location) << "on these inputs, the run comes to nothing that was selected";
  return success();
}

} // namespace hlokit
