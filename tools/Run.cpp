#include "hlokit/arrays/Arrays.h"
#include "hlokit/compare/Results.h"
#include "hlokit/support/Files.h"
#include "tools/Inputs.h"

using namespace mlir;

namespace hlokit::tools {
namespace {

constexpr StringRef kRunHelp =
    R"(Runs @main, or the only function, and describes or saves its results.

Usage: hlokit run FILE [IN.npy...] [options]

Example:
  hlokit run model.mlir --inputs in.npz -o out.npz
  hlokit run model.mlir --random --profile

  -o OUT              Save the results: one as .npy, or all as .npz with keys arr_0, arr_1, ...
  --profile           Print the time by op and by composite
)";

} // namespace

LogicalResult run(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> path(cl::Positional, cl::desc("FILE"), cl::init("-")), outputPath("o");
  cl::opt<bool> profiles("profile");
  Inputs inputs;
  parseOptions(line, (kRunHelp + kInputHelp).str());

  LoadedProgram program;
  if (failed(program.load(path, context)))
    return failure();
  FailureOr<Tensors> arguments = inputs.make(*program.entry, /*randomByDefault=*/false);
  if (failed(arguments))
    return failure();
  Profile profile;
  RunOptions options = inputs.options();
  options.profile = profiles ? &profile : nullptr;
  FailureOr<Tensors> results = interpret(*program.module, *arguments, options);
  if (failed(results) ||
      (!outputPath.empty() && failed(saveArrays(*results, outputPath, &context))))
    return failure();
  return writeFile("-", &context, [&](raw_ostream &os) {
    if (outputPath.empty())
      printOverview(*results, &context, os);
    printProfile(profile, outputPath == "-" ? llvm::errs() : os);
    return success();
  });
}

} // namespace hlokit::tools
