#include "hlokit/support/Progress.h"

#include "hlokit/support/Text.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstdio>
#include <unistd.h>

using namespace std::chrono_literals;

namespace hlokit {
namespace {

thread_local Progress *newestProgress = nullptr;

/// The cursor stays at the start, so that a message that comes meanwhile starts there too.
void replaceLine(const std::string &text) { std::fputs(("\033[K" + text + "\r").c_str(), stderr); }

} // namespace

Progress::Progress(const llvm::Twine &task, uint64_t total)
    : total(total), task(task.str()), due(Clock::now() + 500ms),
      outer(std::exchange(newestProgress, this)) {}

Progress::~Progress() {
  newestProgress = outer;
  if (isShown)
    replaceLine("");
}

void Progress::advance(uint64_t bytes) {
  done += bytes;
  if (Clock::now() >= due)
    show();
}

void Progress::report(uint64_t bytes) {
  if (newestProgress)
    newestProgress->advance(bytes);
}

void Progress::show() {
  due = Clock::now() + 100ms;
  if (!isatty(STDERR_FILENO))
    return;
  auto gigabytes = [](uint64_t bytes) { return llvm::formatv("{0:f2}", bytes / 1e9).str(); };
  std::string amount = done && total >= done ? gigabytes(done) + " of " + gigabytes(total)
                                             : gigabytes(std::max(done, total));
  // A line that wraps cannot be erased.
  replaceLine(printable(task, 50) + ": " + amount + " GB");
  isShown = true;
}

} // namespace hlokit
