#include "hlokit/compare/Backend.h"

#include "hlokit/backends/Profile.h"
#include "hlokit/compare/Arguments.h"
#include "hlokit/compare/shell/Shell.h"
#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/support/Files.h"
#include "hlokit/support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace hlokit {
namespace {

/// Replaces each placeholder by its quoted path. Any quotes that the user has put around it are
/// closed before the path, and opened again after it.
std::string fillCommand(StringRef command, const ScratchFolder &folder) {
  const std::pair<StringRef, StringRef> files[] = {
      {"{program}", kCaseProgram}, {"{inputs}", kCaseInputs}, {"{outputs}", "outputs.npz"}};
  std::string filled, quote;
  while (!command.empty()) {
    const auto *file =
        llvm::find_if(files, [&](const auto &each) { return command.consume_front(each.first); });
    if (file != std::end(files)) {
      filled.append(quote).append(shellQuoted(folder / file->second)).append(quote);
      continue;
    }
    StringRef next = command.take_front(command.front() == '\\' && quote != "'" ? 2 : 1);
    if ((next == "'" || next == "\"") && (quote.empty() || quote == next))
      quote = quote.empty() ? next.str() : "";
    filled += next;
    command = command.drop_front(next.size());
  }
  return filled;
}

FailureOr<Answer> askCommand(StringRef command, const Case &question, double seconds,
                             const std::function<bool()> &isCancelled) {
  MLIRContext *context = question.entry().getContext();
  ScratchFolder folder;
  if (folder.error)
    return emitError(UnknownLoc::get(context))
           << "cannot make a temporary folder: " << folder.error.message();
  if (failed(question.saveQuestion(folder.path)))
    return failure();
  Ending ending = runShell(fillCommand(command, folder), folder / "log", seconds, isCancelled);
  if (isCancelled && isCancelled())
    return failure();
  if (ending.fault != Fault::None)
    return Answer{ending.fault, ending.message};

  if (!fs::exists(folder / "outputs.npz"))
    return Answer{Fault::WrongOutputs, "it wrote nothing to {outputs}, where an .npz file with the "
                                       "program's results in order was expected" +
                                           lastLinesOf(folder / "log")};
  QuietScope quiet(context);
  FailureOr<std::vector<Array>> outputs = loadArrays(folder / "outputs.npz", context);
  if (failed(outputs))
    return Answer{Fault::WrongOutputs,
                  "an .npz file with the program's results in order was expected, but " +
                      quiet.error};
  return Answer{.outputs = std::move(*outputs)};
}

/// A variable that names one is the only choice. Otherwise: the caller's own, the one beside an
/// executable that a wheel installed, that of a checkout, and the one on the PATH.
SmallVector<std::string> pythonsToTry(const std::string &variable, StringRef own) {
  if (std::optional<std::string> named = llvm::sys::Process::GetEnv(variable))
    return {*named};
  if (!own.empty())
    return {own.str()};
  std::string executable = fs::getMainExecutable(nullptr, nullptr);
  std::string folder = llvm::sys::path::parent_path(executable).str();
  SmallVector<std::string> pythons{folder + "/python3", folder + "/../../.venv/bin/python"};
  if (llvm::ErrorOr<std::string> onPath = llvm::sys::findProgramByName("python3"))
    pythons.push_back(*onPath);
  llvm::erase_if(pythons, [](const std::string &path) { return !fs::can_execute(path); });
  return pythons;
}

FailureOr<std::string> builtInCommand(StringRef name, StringRef python, MLIRContext *context) {
  std::string variable = "HLOKIT_" + name.upper() + "_PYTHON", tried;
  ScratchFolder folder;
  for (const std::string &candidate : pythonsToTry(variable, python)) {
    // Without files, it only says whether the packages are there.
    std::string command = shellQuoted(candidate) + " -P -m hlokit._backend " + name.str();
    if (runShell(command, folder / "log", /*seconds=*/60, nullptr).fault == Fault::None)
      return command;
    std::string said = lastLinesOf(folder / "log");
    tried += "\n  " + candidate + ": " + StringRef(said).rsplit('\n').second.trim().str();
  }
  return emitError(UnknownLoc::get(context))
         << "the back end " << name
         << " needs a Python with its packages. Run `pip install 'hlokit[" << name << "]'`, or set "
         << variable << " to a Python where that was done."
         << (tried.empty() ? " No python3 was found." : " These were tried:" + tried);
}

} // namespace

StringRef faultName(Fault fault) {
  constexpr StringRef kNames[] = {"pass",    "wrong values", "wrong outputs",
                                  "refusal", "crash",        "timeout"};
  return kNames[static_cast<int>(fault)];
}

FailureOr<Backend> makeBackend(StringRef nameOrCommand, StringRef python,
                               std::function<bool()> isCancelled, MLIRContext *context) {
  FailureOr<std::string> command = nameOrCommand.str();
  if (auto engines = shippedEngines(context); engines.contains(nameOrCommand)) {
    command = builtInCommand(nameOrCommand, python, context);
    HLOKIT_TRY(command);
    *command += " check {program} {inputs} {outputs}";
  } else if (!nameOrCommand.contains("{outputs}")) {
    return emitError(UnknownLoc::get(context))
           << "a back end is " << llvm::join(llvm::make_first_range(engines), ", ")
           << ", or a command that reads {program} and {inputs} and writes an .npz file to "
              "{outputs}; got '"
           << printable(nameOrCommand) << "'";
  }
  return Backend([command = *command, isCancelled = std::move(isCancelled)](const Case &question,
                                                                            double seconds) {
    return askCommand(command, question, seconds, isCancelled);
  });
}

LogicalResult compileWith(StringRef engine, function_ref<LogicalResult(raw_ostream &)> write,
                          raw_ostream &os, MLIRContext *context) {
  auto error = [&] { return emitError(UnknownLoc::get(context)); };
  if (!shippedEngines(context).contains(engine))
    return error() << "there is no engine '" << printable(engine) << "'";
  FailureOr<std::string> command = builtInCommand(engine, "", context);
  HLOKIT_TRY(command);
  ScratchFolder folder;
  if (folder.error)
    return error() << "cannot make a temporary folder: " << folder.error.message();
  HLOKIT_TRY(writeFile(folder / "program", context, write));
  // In the foreground, so that Ctrl-C reaches it and its own message is what the user reads.
  *command +=
      " compile " + shellQuoted(folder / "program") + " " + shellQuoted(folder / "compiled");
  if (llvm::sys::ExecuteAndWait("/bin/sh", {"sh", "-c", *command}) != 0)
    return error() << engine << " did not compile the prepared program. Save that as an artifact, "
                   << "and `hlokit check --backend " << engine << "` finds the op at fault";
  Buffer compiled = readFile(folder / "compiled", context);
  if (compiled)
    os << compiled->getBuffer();
  return success(compiled != nullptr);
}

} // namespace hlokit
