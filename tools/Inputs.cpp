#include "tools/Inputs.h"

#include "hlokit/compare/Arguments.h"
#include "hlokit/io/Program.h"
#include "hlokit/portable/ExportFolder.h"
#include "hlokit/transforms/Entry.h"

using namespace mlir;

namespace hlokit::tools {

FailureOr<LoadedProgram> Inputs::open(StringRef path, MLIRContext &context,
                                      bool picksFunction) const {
  StringRef name = picksFunction ? StringRef(function) : "";
  OwningOpRef<ModuleOp> module = loadProgram(path, &context, name);
  if (!module || failed(bindHiddenArguments(*module)))
    return failure();
  FailureOr<func::FuncOp> entry = findEntryFunction(*module);
  if (failed(entry))
    return failure();
  Subject subject{*entry};
  FailureOr<std::vector<std::string>> weights = suppliedArguments(path, &context, name);
  if (failed(weights) || failed(loadWeights(subject, *weights)))
    return failure();
  return LoadedProgram{std::move(module), std::move(subject)};
}

LogicalResult Inputs::fill(CompareOptions &options, const Subject &subject) const {
  options.seed = options.run.seed = seed;
  options.run.memoryLimit = int64_t(memoryLimit) << 20;
  if (dynamicSize.getNumOccurrences())
    options.dynamicSize = dynamicSize;

  std::map<unsigned, std::string> byPosition;
  for (const cl::list<std::string> *list : {std::addressof(paths), std::addressof(morePaths)})
    for (size_t i = 0; i < list->size(); ++i)
      byPosition[list->getPosition(i)] = (*list)[i];
  if (byPosition.empty())
    return success();
  if (isRandom)
    return emitError(UnknownLoc::get(subject.function.getContext()))
           << "give either input files or --random";
  options.inputs = loadArguments(subject, llvm::to_vector(llvm::make_second_range(byPosition)));
  return success(options.inputs.has_value());
}

LogicalResult VerdictFlags::fill(CompareOptions &options, MLIRContext &context) const {
  if (!(absolute >= 0 && relative >= 0))
    return emitError(UnknownLoc::get(&context)) << "--atol and --rtol must be 0 or more";
  constexpr unsigned kMostTrials = 1'000'000;
  for (const cl::opt<unsigned> *count : {std::addressof(trials), std::addressof(onlyTrial)})
    if (count->getNumOccurrences() && (*count == 0 || *count > kMostTrials))
      return emitError(UnknownLoc::get(&context))
             << "--" << count->ArgStr << " must be from 1 to " << kMostTrials;
  options.trials = trials, options.onlyTrial = onlyTrial;
  if (absolute.getNumOccurrences() || relative.getNumOccurrences())
    options.tolerance = Tolerance{absolute, relative};
  return success();
}

LogicalResult printReport(StringRef text, MLIRContext &context) {
  return writeFile("-", &context, [&](raw_ostream &os) {
    os << text;
    return success();
  });
}

} // namespace hlokit::tools
