#include "hlokit/compare/shell/Shell.h"

#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/support/Text.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace mlir;

namespace hlokit {
namespace {

constexpr std::chrono::milliseconds kPause(2);

/// In a process group of its own, which LLVM's ExecuteAndWait cannot arrange. Gives an errno.
int spawnShell(StringRef command, const std::string &log, pid_t &process) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::string shell = "/bin/sh", flag = "-c", text = command.str();
  char *arguments[] = {shell.data(), flag.data(), text.data(), nullptr};
  int error = posix_spawn(&process, shell.c_str(), &files, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

/// It is left to be waited for, so that the number of its group stays its own.
bool hasEnded(pid_t process) {
  siginfo_t info{};
  return waitid(P_PID, process, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/// A zombie does not count: in a container, nothing may ever wait for it.
bool hasLivingMember(pid_t group) {
  if (kill(-group, 0) != 0)
    return false;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    pid_t process;
    if (!llvm::to_integer(llvm::sys::path::filename(entry->path()), process) ||
        getpgid(process) != group)
      continue;
    auto stat = llvm::MemoryBuffer::getFileAsStream(entry->path() + "/stat");
    if (stat && !(*stat)->getBuffer().rsplit(") ").second.starts_with("Z"))
      return true;
  }
  return false;
}

/// A killed process still holds its memory and devices for a moment, and may finish a write. One
/// that is stuck in a driver never ends, so the wait has a limit.
void waitUntilGone(pid_t group) {
  constexpr double kMostSeconds = 10;
  for (Stopwatch watch; hasLivingMember(group) && watch.seconds() < kMostSeconds;)
    std::this_thread::sleep_for(kPause);
}

} // namespace

std::string shellQuoted(StringRef text) {
  return "'" + llvm::join(llvm::split(text, '\''), "'\\''") + "'";
}

ScratchFolder::ScratchFolder() : error(llvm::sys::fs::createUniqueDirectory("hlokit", path)) {}

ScratchFolder::~ScratchFolder() {
  if (!error)
    std::ignore = llvm::sys::fs::remove_directories(path);
}

std::string lastLinesOf(const std::string &log) {
  constexpr size_t kMostLines = 8, kMostBytes = 1 << 16;
  auto file = llvm::MemoryBuffer::getFile(log);
  SmallVector<StringRef> lines;
  if (file)
    (*file)->getBuffer().take_back(kMostBytes).split(lines, '\n', -1, /*KeepEmpty=*/false);
  std::string text;
  for (StringRef line : ArrayRef(lines).take_back(kMostLines))
    text += "\n  " + printable(line.rtrim(), /*most=*/400);
  return text;
}

Ending runShell(StringRef command, const std::string &log, double seconds,
                const std::function<bool()> &isCancelled) {
  pid_t process;
  if (int error = spawnShell(command, log, process))
    return {Fault::Refusal, std::string("it could not be started: ") + strerror(error)};
  Stopwatch watch;
  bool isLate = false;
  while (!hasEnded(process) &&
         !(isLate = watch.seconds() > seconds || (isCancelled && isCancelled())))
    std::this_thread::sleep_for(kPause);
  kill(-process, SIGKILL);
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, process, &status, 0);
  waitUntilGone(process);

  if (isLate)
    return {Fault::Timeout, llvm::formatv("it had not finished after {0:F1} s", seconds)};
  // A shell reports the signal that ended its command as 128 and its number.
  int code = WEXITSTATUS(status);
  int signal = WIFSIGNALED(status) ? WTERMSIG(status) : code > 128 && code < 160 ? code - 128 : 0;
  if (signal)
    return {Fault::Crash, llvm::formatv("it ended with signal {0} ({1}){2}", signal,
                                        StringRef(strsignal(signal)), lastLinesOf(log))};
  if (code)
    return {Fault::Refusal, llvm::formatv("it exited with status {0}{1}", code, lastLinesOf(log))};
  return {};
}

} // namespace hlokit
