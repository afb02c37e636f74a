#include "hlokit/compare/judge/Judge.h"

#include "hlokit/compare/judge/Yardstick.h"
#include "hlokit/compare/watch/Quiet.h"

using namespace mlir;

namespace hlokit {

Judgement judge(ArrayRef<Tensor> expected, ArrayRef<Tensor> actual, ArrayRef<NoiseSource> sources,
                const CompareOptions &options, MLIRContext *context) {
  Judgement judgement;
  if (expected.size() != actual.size())
    judgement.mismatch = llvm::formatv("The first program has {0} results, and the second {1}.",
                                       expected.size(), actual.size());
  // By the index of the result, for those that more noise could still explain.
  std::map<size_t, Yardstick> open;
  for (size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    Yardstick yardstick(expected[i], options.tolerance, context);
    judgement.results.push_back(yardstick.measure(actual[i]));
    if (!judgement.results[i].agrees && !options.tolerance && expected[i].type == actual[i].type &&
        expected[i].shape == actual[i].shape)
      open.emplace(i, std::move(yardstick));
  }

  // A sample may by chance be small just where the error is, but hardly six pairs in a row.
  constexpr unsigned kMostPairs = 6;
  for (unsigned pair = 0; pair < kMostPairs && !open.empty() && !options.isCancelled(); ++pair) {
    for (const NoiseSource &source : sources) {
      for (unsigned sample : {2 * pair, 2 * pair + 1}) {
        FailureOr<Tensors> noisy = source.program.run(
            source.arguments, sample, withDeadline(options.run, 1 + 100 * source.seconds));
        if (succeeded(noisy))
          for (auto &[i, yardstick] : open)
            yardstick.addNoise(source.results[i], (*noisy)[i], source.program.coarsest);
      }
    }
    bool isHopeless = false;
    for (auto entry = open.begin(); entry != open.end();) {
      size_t i = entry->first;
      const ResultVerdict &verdict = judgement.results[i] = entry->second.measure(actual[i]);
      isHopeless |= pair > 0 && verdict.outside > std::max<int64_t>(64, expected[i].size() / 2);
      entry = verdict.agrees ? open.erase(entry) : std::next(entry);
    }
    if (isHopeless)
      break;
  }
  return judgement;
}

} // namespace hlokit
