#pragma once

#include "hlokit/compare/cut/Piece.h"
#include "hlokit/compare/cut/Tester.h"

namespace hlokit {

/// A case that a back end gets wrong.
struct Culprit {
  std::shared_ptr<const Case> piece;
  Finding finding;
  /// The composites, calls and loops that were opened to get to it, the outermost first.
  std::vector<std::string> within;
};

/// Looks for the smallest piece of a case that goes wrong in the same way. Each piece runs on the
/// values that the interpreter had there, so errors before it do not count.
///
/// Say that a back end mistakes `add` followed by `rsqrt`, in steps 40 and 41 of 300:
///
///  1. Halving finds the shortest start of the program that fails, steps 0 to 41. So 41 is needed.
///  2. Step 41 alone passes. Of the steps before it, its own operands come first, and it takes
///     twice as many each time until they fail. The first is enough here. Then it halves back, to
///     find another step that is needed, and repeats this with those that are left.
///  3. If what is left has a call, a composite, a branch or a loop, it tries the ops inside, and if
///     those fail too it starts again with them. Otherwise the fault is in the composite's kernel.
class Search {
public:
  Search(Tester &tester, Culprit start);

  /// Ends early if it is cancelled, runs out of runs, or cannot ask the back end.
  void run();

  /// The smallest so far.
  Culprit best;
  /// Why it ended early; empty if it did not.
  std::string cutShort;

private:
  enum Result { Fails, Passes, Unclear };

  /// Makes it the best if it fails.
  Result tryCase(mlir::FailureOr<Case> piece, const llvm::Twine &what);
  Result trySteps(const Case &whole, Steps steps);

  /// The least n in (passing, failing] for which `attempt` fails, given that it does at `failing`.
  size_t bisect(size_t passing, size_t failing, llvm::function_ref<Result(size_t)> attempt);

  void shrink();
  bool open();
  bool openLoop(const Case &whole, mlir::Operation *loop);

  Tester &tester;
  int mostRuns;
};

} // namespace hlokit
