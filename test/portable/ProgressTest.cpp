#include "hlokit/support/Progress.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <thread>
#include <unistd.h>

namespace {

using hlokit::Progress;

/// What `work` writes to standard error, if that is a terminal.
std::string shownBy(void (*work)()) {
  int screen = posix_openpt(O_RDWR | O_NOCTTY);
  EXPECT_EQ(unlockpt(screen), 0);
  int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY), original = dup(STDERR_FILENO);
  dup2(terminal, STDERR_FILENO);
  work();
  dup2(original, STDERR_FILENO);
  close(terminal);
  close(original);
  std::string text;
  for (char next; read(screen, &next, 1) == 1;)
    text += next;
  close(screen);
  return text;
}

TEST(Progress, QuickWorkShowsNothing) {
  EXPECT_EQ(shownBy([] { Progress("Writing a", 2'000'000'000).advance(1'000'000'000); }), "");
}

TEST(Progress, LongWorkShowsALineAndErasesIt) {
  EXPECT_EQ(shownBy([] {
              Progress progress("Writing a", 2'000'000'000);
              std::this_thread::sleep_for(std::chrono::milliseconds(510));
              Progress::report(500'000'000);
            }),
            "\033[KWriting a: 0.50 of 2.00 GB\r\033[K\r");
}

TEST(Progress, AFileGetsNothing) {
  testing::internal::CaptureStderr();
  Progress("Writing a").show();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

} // namespace
