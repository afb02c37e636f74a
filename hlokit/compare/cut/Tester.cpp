#include "hlokit/compare/cut/Tester.h"

#include "hlokit/compare/cut/Piece.h"

using namespace mlir;

namespace hlokit {

FailureOr<Finding> Tester::test(const Case &question, const Twine &what, bool isHasty) {
  double seconds = timeLimit(question, options);
  if (isHasty)
    seconds = std::min(seconds, 3 + 10 * slowestPass);
  ++runs;
  FailureOr<Finding> finding = examine(question, backend, options, seconds);
  if (failed(finding))
    return failure();
  if (finding->fault == Fault::None)
    slowestPass = std::max(slowestPass, finding->seconds);
  if (options.showProgress)
    options.showProgress(
        ("Run " + Twine(runs) + ", " + what + ": " + faultName(finding->fault)).str());
  return finding;
}

std::string countOps(const Case &question) {
  size_t count = stepsOf(question.entry().front()).size();
  return std::to_string(count) + (count == 1 ? " op" : " ops");
}

} // namespace hlokit
