#include "hlokit/arrays/Arrays.h"
#include "hlokit/compare/Arguments.h"
#include "hlokit/compare/Comparison.h"
#include "hlokit/compare/Results.h"
#include "hlokit/io/Program.h"
#include "tools/Tool.h"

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

constexpr StringRef kDiffHelp =
    R"(Runs two programs on the same inputs, random unless given, and reports the largest error
of each result. If they differ, it names the first composite that does, and exits with 1.

Usage: hlokit diff A B [IN.npy...] [options]

Example:
  hlokit diff model.mlir raised.mlir --inputs in.npz --rtol 1e-3

  --atol X, --rtol X  Floats agree if |a - b| <= atol + rtol * |a| (1e-5 and 1e-4)
)";

constexpr StringRef kInputHelp =
    R"(  --inputs FILE...    One .npz file, or a .npy file for each argument. Keys are matched to the
                      arguments by name, by number (arr_0, in0, ...), or else in order.
  --random            Make up the inputs
  --seed N            The seed of random inputs (0)
  --dynamic-size N    Their size along dynamic dimensions (2)
  --memory-limit MIB  Fail if the run needs more memory than this
)";

/// What `run` and `diff` share. Its positional files follow those that are declared before it.
struct Inputs {
  cl::list<std::string> morePaths{cl::Positional, cl::desc("IN.npy...")};
  cl::list<std::string> paths{"inputs"};
  cl::opt<bool> isRandom{"random"};
  cl::opt<uint64_t> seed{"seed"};
  cl::opt<unsigned> dynamicSize{"dynamic-size", cl::init(2)}, memoryLimit{"memory-limit"};

  FailureOr<Tensors> make(func::FuncOp function, bool randomByDefault) const {
    std::map<unsigned, std::string> byPosition;
    for (const cl::list<std::string> *list : {std::addressof(paths), std::addressof(morePaths)})
      for (size_t i = 0; i < list->size(); ++i)
        byPosition[list->getPosition(i)] = (*list)[i];
    auto files = llvm::to_vector(llvm::make_second_range(byPosition));
    if (isRandom && !files.empty())
      return emitError(UnknownLoc::get(function.getContext()))
             << "give either input files or --random";
    if (files.empty() && (isRandom || randomByDefault))
      return randomArguments(function, seed, dynamicSize);
    return loadArguments(function, files);
  }

  RunOptions options() const { return {.memoryLimit = int64_t(memoryLimit) << 20}; }
};

struct Program {
  OwningOpRef<ModuleOp> module;
  FailureOr<func::FuncOp> entry;

  LogicalResult load(StringRef path, MLIRContext &context) {
    module = loadProgram(path, &context);
    return success(module && succeeded(entry = findEntryFunction(*module)));
  }
};

} // namespace

LogicalResult run(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> path(cl::Positional, cl::desc("FILE"), cl::init("-")), outputPath("o");
  cl::opt<bool> profiles("profile");
  Inputs inputs;
  parseOptions(line, (kRunHelp + kInputHelp).str());

  Program program;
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

LogicalResult diff(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> firstPath(cl::Positional, cl::desc("A"), cl::Required);
  cl::opt<std::string> secondPath(cl::Positional, cl::desc("B"), cl::Required);
  cl::opt<double> absolute("atol", cl::init(1e-5)), relative("rtol", cl::init(1e-4));
  Inputs inputs;
  parseOptions(line, (kDiffHelp + kInputHelp).str());
  if (!(absolute >= 0 && relative >= 0))
    return emitError(UnknownLoc::get(&context)) << "--atol and --rtol must be 0 or more";

  Program first, second;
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
