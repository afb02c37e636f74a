#include "hlokit/compare/Judgement.h"

#include "llvm/Support/FormatVariadic.h"

namespace hlokit {

bool Judgement::agrees() const {
  return mismatch.empty() && std::ranges::all_of(results, &ResultVerdict::agrees);
}

std::string Judgement::describe() const {
  constexpr size_t kMostShown = 8;
  std::string text = mismatch.empty() ? "" : mismatch + "\n";
  bool showsAll = results.size() <= kMostShown || agrees();
  size_t shown = 0;
  for (auto [index, result] : llvm::enumerate(results))
    if ((showsAll || !result.agrees) && shown++ < kMostShown)
      text += llvm::formatv("result {0}: {1}\n", index, result.text);
  if (shown > kMostShown)
    text +=
        llvm::formatv("and {0} more that {1}\n", shown - kMostShown, agrees() ? "agree" : "differ");
  return text;
}

void Evidence::add(const Judgement &judgement) {
  hadNumbers.resize(judgement.results.size());
  hadSignal |= judgement.results.empty();
  for (auto [index, result] : llvm::enumerate(judgement.results)) {
    hadNumbers[index] = hadNumbers[index] || !result.isAllNan;
    hadSignal |= !result.isAllNan && !result.isAllNoise;
  }
}

std::string Evidence::doubt() const {
  if (auto empty = llvm::find(hadNumbers, false); empty != hadNumbers.end())
    return llvm::formatv("result {0} is all NaN on these inputs", empty - hadNumbers.begin());
  return hadSignal ? "" : "on these inputs, rounding noise or chance is as large as the results";
}

} // namespace hlokit
