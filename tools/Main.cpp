#include "hlokit/io/Registration.h"
#include "hlokit/portable/Version.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Files.h"
#include "tools/Tool.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <csignal>

using namespace mlir;
using namespace hlokit::tools;

namespace {

constexpr StringRef kHelp = R"(Inspects, runs, compares and draws StableHLO programs.

Usage: hlokit COMMAND [options]

  info FILE             Verify; print the signature, op counts and tree of composites
  run FILE              Run on arrays from .npy or .npz files, or on random ones
  prepare FILE          Make a program ready for a back end, or compile it there
  diff A B              Say whether two programs compute the same, and where they first differ
  check FILE            Hold a back end to the interpreter; cut out what it gets wrong
  extract FILE -o DIR   Save a test case for each distinct composite or op
  view FILE -o OUT.svg  Draw the graph, with composites as nested boxes
  opt, translate        The same as hlokit-opt and hlokit-translate

A program is text, MLIR bytecode, a portable artifact, a saved jax.export.Exported or an
export folder; "-" is standard input.
Each command has its own --help. --version prints the version.

Example:
  hlokit-opt model.mlir --hlokit-raise-composites -o raised.mlir
  hlokit info raised.mlir
  hlokit diff model.mlir raised.mlir
)";

using Tool = LogicalResult (*)(CommandLine, MLIRContext &);

Tool findTool(StringRef name) {
  return llvm::StringSwitch<Tool>(name)
      .Case("opt", opt)
      .Case("translate", translate)
      .Case("info", info)
      .Case("run", run)
      .Case("prepare", prepare)
      .Case("diff", diff)
      .Case("check", check)
      .Case("extract", extract)
      .Case("view", view)
      .Default(nullptr);
}

[[noreturn]] void giveUp(const char *reason) {
  llvm::errs() << "error: " << reason << "\n";
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

void prepareProcess() {
  std::set_new_handler([] { giveUp("out of memory"); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { giveUp("out of memory"); });
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) { giveUp(reason); });
  hlokit::removeUnfinishedFilesOnSignal();

  // A file that grows past the process's limit then gives an error, as a full disk does.
  sigset_t tooLarge;
  sigemptyset(&tooLarge);
  sigaddset(&tooLarge, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &tooLarge, nullptr);

  cl::SetVersionPrinter([](raw_ostream &os) {
    os << "hlokit " HLOKIT_VERSION ", for StableHLO " << hlokit::Version::getCurrentVersion()
       << "\n";
  });
}

} // namespace

std::unique_ptr<MLIRContext> hlokit::tools::makeReportingContext() {
  std::unique_ptr<MLIRContext> context = makeContext();
  context->getDiagEngine().registerHandler(
      [](Diagnostic &diagnostic) { llvm::errs() << describe(diagnostic) << "\n"; });
  return context;
}

void hlokit::tools::parseOptions(CommandLine line, StringRef help) {
  for (StringRef argument : line) {
    if (argument == "--help" || argument == "-help" || argument == "-h") {
      llvm::outs() << help;
      std::exit(0);
    }
  }
  // LLVM's own -h would take any unknown option that starts with an h for a call for help.
  cl::opt<bool> shortHelp("h", cl::ReallyHidden);
  cl::ParseCommandLineOptions(line.size(), line.data());
}

int main(int argc, char **argv) {
  prepareProcess();
  std::vector<const char *> line(argv, argv + argc);
  StringRef name = llvm::sys::path::filename(line[0]);
  Tool tool = name.consume_front("hlokit-") ? findTool(name) : nullptr;
  std::string title;
  if (!tool && argc > 1 && findTool(line[1])) {
    tool = findTool(line[1]);
    title = std::string("hlokit ") + line[1];
    line.erase(line.begin());
    line[0] = title.c_str();
  }
  if (!tool) {
    if (argc > 1 && line[1][0] != '-')
      llvm::errs() << "error: '" << line[1] << "' is not a command\n\n";
    else
      parseOptions(line, kHelp);
    llvm::errs() << kHelp;
    return 1;
  }

  return failed(tool(line, *makeReportingContext()));
}
