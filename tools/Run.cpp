#include "hlokit/arrays/Arrays.h"
#include "hlokit/compare/Arguments.h"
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
  --random            Make up the inputs, with dynamic sizes of 2
)";

} // namespace

LogicalResult run(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> path(cl::Positional, cl::desc("FILE"), cl::init("-")), outputPath("o");
  cl::opt<bool> profiles("profile");
  Inputs inputs;
  parseOptions(line, (kRunHelp + kInputHelp).str());

  FailureOr<LoadedProgram> program = inputs.open(path, context);
  CompareOptions options;
  if (failed(program) || failed(inputs.fill(options, program->subject)))
    return failure();
  const Subject &subject = program->subject;
  if (!options.inputs)
    options.inputs = inputs.isRandom ? randomArguments(subject, inputs.seed, inputs.dynamicSize)
                                     : loadArguments(subject, {});
  if (!options.inputs)
    return failure();
  Profile profile;
  options.run.profile = profiles ? &profile : nullptr;
  FailureOr<Tensors> results =
      interpret(*program->module, subject.withWeights(*options.inputs), options.run);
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
