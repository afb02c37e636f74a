#include "hlokit/compare/Diff.h"

#include "hlokit/arrays/Arrays.h"
#include "tools/Inputs.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;

namespace hlokit::tools {

constexpr StringRef kDiffHelp =
    R"(Holds program B to program A, on the inputs given or on several kinds of made-up ones, and
allows for their rounding noise. If they differ, it names the first place that does. The exit
status is 0 only if they were shown to agree.

Usage: hlokit diff A B [IN.npy...] [options]

Example:
  hlokit diff model.mlir raised.mlir

  --save-inputs OUT   Save the inputs of the trial that differs, as .npz
)";

LogicalResult diff(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> firstPath(cl::Positional, cl::desc("A"), cl::Required);
  cl::opt<std::string> secondPath(cl::Positional, cl::desc("B"), cl::Required);
  cl::opt<std::string> savedInputs("save-inputs");
  Inputs inputs;
  VerdictFlags flags;
  parseOptions(line, (kDiffHelp + kVerdictHelp + kInputHelp).str());
  CompareOptions options;
  if (failed(flags.fill(options, context)))
    return failure();

  // Beside a saved export, a plain file has no entries to pick from.
  auto open = [&](StringRef path, StringRef other) {
    using llvm::sys::fs::is_directory;
    return inputs.open(path, context, is_directory(path) || !is_directory(other));
  };
  FailureOr<LoadedProgram> first = open(firstPath, secondPath);
  if (failed(first))
    return failure();
  FailureOr<LoadedProgram> second = open(secondPath, firstPath);
  if (failed(second))
    return failure();
  first->subject.borrowWeights(second->subject);
  second->subject.borrowWeights(first->subject);
  if (failed(inputs.fill(options, first->subject)))
    return failure();

  FailureOr<DiffReport> report = diffPrograms(first->subject, second->subject, options);
  if (failed(report) || failed(printReport(report->describe(), context)))
    return failure();
  if (report->differs && !savedInputs.empty())
    std::ignore = saveArrays(report->inputs, savedInputs, &context);
  return success(report->agrees());
}

} // namespace hlokit::tools
