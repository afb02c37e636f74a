#include "hlokit/compare/Diff.h"

#include "hlokit/compare/inputs/Trials.h"
#include "hlokit/compare/judge/FirstDifference.h"
#include "hlokit/compare/judge/Judge.h"
#include "hlokit/compare/watch/Quiet.h"
#include "llvm/Support/Format.h"

using namespace mlir;

namespace hlokit {

FailureOr<DiffReport> diffPrograms(const Subject &first, const Subject &second,
                                   const CompareOptions &options) {
  MLIRContext *context = first.function.getContext();
  FailureOr<std::unique_ptr<Trials>> trials = Trials::plan(first, options, &second);
  if (failed(trials))
    return failure();
  FailureOr<Executable> executable = Executable::plan(second.function);
  if (failed(executable))
    return failure();
  // The second program's noise counts too, but not that of types which the first does without.
  Precision coarsest = coarsestPrecision(first.function);
  NoisyProgram firstNoise(first.function, coarsest), secondNoise(second.function, coarsest);
  bool mayHang = !options.inputs && mayNeverEnd(second.function);

  DiffReport report;
  report.tolerance = options.tolerance;
  Evidence evidence;
  for (unsigned number : (*trials)->numbers()) {
    FailureOr<Trial> trial = (*trials)->make(number);
    if (failed(trial))
      return failure();
    Tensors arguments = second.withWeights(trial->inputs);
    Judgement judgement;
    {
      QuietScope quiet(second.function.getContext());
      Stopwatch watch;
      FailureOr<Tensors> results = executable->run(
          arguments, mayHang ? withDeadline(options.run, 10 + 1000 * trial->seconds) : options.run);
      if (failed(results))
        judgement.mismatch = "The second program fails where the first does not: " + quiet.error;
      else
        judgement = judge(trial->results, *results,
                          {{firstNoise, trial->arguments, trial->results, trial->seconds},
                           {secondNoise, arguments, *results, watch.seconds()}},
                          options, context);
    }
    report.trials.push_back({number, trial->description, judgement});
    evidence.add(judgement);
    if (!judgement.agrees())
      report.noteFailure(options, trial->inputs);
    auto wrong = std::ranges::find(judgement.results, false, &ResultVerdict::agrees);
    if (wrong != judgement.results.end()) {
      trial->results.clear();
      FirstDifference places =
          findFirstDifference(first.function, trial->arguments, second.function, arguments,
                              wrong - judgement.results.begin(), options.run);
      report.inFirst = places.inFirst, report.inSecond = places.inSecond;
    }
    if (options.isCancelled())
      return emitError(UnknownLoc::get(context)) << "the comparison was cancelled";
    if (report.differs)
      return report;
  }
  report.doubt = evidence.doubt();
  return report;
}

std::string DiffReport::describe() const {
  std::string text = describeTrials();
  llvm::raw_string_ostream os(text);
  if (inFirst || inSecond)
    os << "The first place whose inputs agree and whose results do not:\n";
  if (inFirst)
    os << "  in A, " << inFirst->describe() << "\n";
  if (inSecond)
    os << "  in B, " << inSecond->describe() << "\n";
  if (!doubt.empty()) {
    os << "Nothing was proved: " << doubt << ". Give others with --inputs.\n";
    return text;
  }
  os << (differs ? "The programs differ" : "The programs agree");
  if (tolerance)
    os << llvm::format(" (atol %g, rtol %g)", tolerance->absolute, tolerance->relative);
  os << ".\n";
  return text;
}

} // namespace hlokit
