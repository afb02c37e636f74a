#include "hlokit/compare/TrialsReport.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace hlokit {

void TrialsReport::noteFailure(const CompareOptions &options, Tensors failedOn) {
  differs = true;
  inputs = std::move(failedOn);
  if (options.inputs || inputs.empty())
    return;
  repetition = llvm::formatv("--seed {0} --trial {1}", options.seed, trials.back().number);
  if (options.dynamicSize)
    repetition += " --dynamic-size " + std::to_string(*options.dynamicSize);
}

std::string TrialsReport::describeTrials() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (const Entry &trial : trials) {
    const std::vector<ResultVerdict> &results = trial.judgement.results;
    double largest = 0;
    for (const ResultVerdict &result : results)
      largest = std::max(largest, result.largestError);
    auto all = [&](auto flag) { return !results.empty() && std::ranges::all_of(results, flag); };
    os << "Trial " << trial.number << ", " << trial.description << ": ";
    if (differs && &trial == &trials.back())
      os << "failed\n";
    else if (all(&ResultVerdict::isAllNan) || all(&ResultVerdict::isAllNoise))
      os << "nothing but " << (all(&ResultVerdict::isAllNan) ? "NaN\n" : "noise\n");
    else if (largest == 0)
      os << "equal\n";
    else
      os << llvm::format("within tolerance, largest error %.3g\n", largest);
  }
  if (differs || trials.size() == 1)
    os << trials.back().judgement.describe();
  if (!repetition.empty())
    os << "To repeat this trial alone, add " << repetition << "\n";
  return text;
}

} // namespace hlokit
