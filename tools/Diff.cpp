#include "hlokit/compare/Comparison.h"
#include "hlokit/support/Files.h"
#include "tools/Inputs.h"

using namespace mlir;

namespace hlokit::tools {
namespace {

constexpr StringRef kDiffHelp =
    R"(Runs two programs on the same inputs, random unless given, and reports the largest error
of each result. If they differ, it names the first composite that does, and exits with 1.

Usage: hlokit diff A B [IN.npy...] [options]

Example:
  hlokit diff model.mlir raised.mlir --inputs in.npz --rtol 1e-3

  --atol X, --rtol X  Floats agree if |a - b| <= atol + rtol * |a| (1e-5 and 1e-4)
)";

} // namespace

LogicalResult diff(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> firstPath(cl::Positional, cl::desc("A"), cl::Required);
  cl::opt<std::string> secondPath(cl::Positional, cl::desc("B"), cl::Required);
  cl::opt<double> absolute("atol", cl::init(1e-5)), relative("rtol", cl::init(1e-4));
  Inputs inputs;
  parseOptions(line, (kDiffHelp + kInputHelp).str());
  if (!(absolute >= 0 && relative >= 0))
    return emitError(UnknownLoc::get(&context)) << "--atol and --rtol must be 0 or more";

  LoadedProgram first, second;
  if (failed(first.load(firstPath, context)) || failed(second.load(secondPath, context)))
    return failure();
  FailureOr<Tensors> arguments = inputs.make(*first.entry, /*randomByDefault=*/true);
  if (failed(arguments))
    return failure();
  return writeFile("-", &context, [&](raw_ostream &os) {
    return success(compareRuns(*first.entry, *second.entry, *arguments, {absolute, relative},
                               inputs.options(), os)
                       .value_or(false));
  });
}

} // namespace hlokit::tools
