#include "hlokit/compare/Check.h"

#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Files.h"
#include "tools/Inputs.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

using namespace mlir;

namespace hlokit::tools {
namespace {

constexpr StringRef kCheckHelp =
    R"(Runs a program in a back end and holds it to the interpreter. If the back end is wrong, crashes,
hangs or refuses, it finds the smallest piece that still does so, saves it as a case, and exits
with 1. Ctrl-C saves the smallest so far. Given a case or a folder of cases, it lists which pass.

Usage: hlokit check FILE --backend B [IN.npy...] [options]

Example:
  hlokit check model.mlir --backend iree -o case
  hlokit check cases --backend './run.sh {program} {inputs} {outputs}'

  --backend B         xla, iree, litert, or a shell command. It gets the quoted paths of a program
                      as text, an .npz of its inputs in order, and the .npz that it must write.
  -o CASE             The folder for the case; by default a new temporary one
  --timeout SECONDS   For each run of the back end; by default a minute, or more for a large program
)";

std::atomic<bool> isInterrupted;

LogicalResult saveCase(const Case &piece, StringRef wanted, MLIRContext &context) {
  SmallString<128> folder(wanted);
  if (folder.empty())
    if (std::error_code error = llvm::sys::fs::createUniqueDirectory("hlokit-case", folder))
      return emitError(UnknownLoc::get(&context))
             << "cannot make a temporary folder: " << error.message();
  if (failed(piece.save(folder)))
    return failure();
  return printReport(("The case is in " + folder + "\n").str(), context);
}

} // namespace

LogicalResult check(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> path(cl::Positional, cl::desc("FILE"), cl::Required), outputPath("o");
  cl::opt<std::string> backendName("backend", cl::Required);
  cl::opt<double> timeout("timeout", cl::init(1));
  Inputs inputs;
  VerdictFlags flags;
  parseOptions(line, (kCheckHelp + kVerdictHelp + kInputHelp).str());
  CheckOptions options;
  if (failed(flags.fill(options, context)))
    return failure();
  if (!(timeout > 0))
    return emitError(UnknownLoc::get(&context)) << "--timeout must be more than 0";
  if (timeout.getNumOccurrences())
    options.timeout = timeout;
  if (llvm::sys::fs::exists(outputPath) && !llvm::sys::fs::is_directory(outputPath))
    return emitFileError(&context, outputPath) << "a case is a folder, but this is a file";
  options.showProgress = [](StringRef progress) { llvm::errs() << progress << "\n"; };
  options.run.isCancelled = [] { return isInterrupted.load(); };
  FailureOr<Backend> backend = makeBackend(backendName, "", options.run.isCancelled, &context);
  if (failed(backend))
    return failure();
  // LLVM calls it for the first signal only, so that a second one ends the process.
  auto catchInterrupt = [] { llvm::sys::SetInterruptFunction([] { isInterrupted = true; }); };

  bool isExport = llvm::sys::fs::is_directory(path + "/functions");
  if (std::vector<std::string> cases = findCases(path); !cases.empty() && !isExport) {
    if (!inputs.paths.empty() || !inputs.morePaths.empty() || !outputPath.empty())
      return emitFileError(&context, path)
             << "cases bring their own inputs and are not cut down; for that, check the "
             << kCaseProgram << " of one";
    catchInterrupt();
    FailureOr<bool> pass = failure();
    LogicalResult written = writeFile("-", &context, [&](raw_ostream &os) {
      return pass = checkCases(path, cases, *backend, options, &context, os);
    });
    return success(succeeded(written) && *pass);
  }

  FailureOr<LoadedProgram> program = inputs.open(path, context);
  if (failed(program) || failed(inputs.fill(options, program->subject)))
    return failure();
  catchInterrupt();
  FailureOr<CheckReport> report = checkBackend(program->subject, *backend, options);
  if (failed(report))
    return failure();
  LogicalResult printed = printReport(report->describe(), context);
  if (report->piece)
    std::ignore = saveCase(*report->piece, outputPath, context);
  return success(succeeded(printed) && report->agrees());
}

} // namespace hlokit::tools
