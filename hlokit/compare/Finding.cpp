#include "hlokit/compare/Finding.h"

#include "hlokit/compare/judge/Judge.h"
#include "hlokit/compare/watch/Quiet.h"

using namespace mlir;

namespace hlokit {

std::string Finding::summary() const {
  if (!message.empty())
    return StringRef(message).split('\n').first.str();
  auto worst = std::ranges::max_element(judgement.results, {}, [](const ResultVerdict &result) {
    return std::pair(!result.agrees, result.largestError);
  });
  return worst == judgement.results.end() ? "no results" : worst->text;
}

double timeLimit(const Case &question, const CheckOptions &options) {
  double ops = 0, bytes = 0;
  question.module.get().walk([&](Operation *op) {
    ++ops;
    if (auto value = op->getAttrOfType<ElementsAttr>("value"); value && !value.isSplat())
      bytes += 4.0 * value.getNumElements();
  });
  for (const Tensor &input : question.inputs)
    bytes += input.size() * byteWidth(input.type);
  return options.timeout.value_or(std::floor(60 + ops / 20 + bytes / 1e6));
}

FailureOr<Finding> examine(const Case &question, const Backend &backend,
                           const CheckOptions &options, double seconds) {
  Stopwatch watch;
  FailureOr<Answer> answer = backend(question, seconds);
  if (failed(answer))
    return failure();
  Finding finding{answer->fault, answer->message, {}, watch.seconds()};
  if (finding.fault != Fault::None)
    return finding;
  func::FuncOp entry = question.entry();
  Tensors results;
  try {
    results = asResults(answer->outputs, entry, question.expected);
  } catch (const RunError &error) {
    return Finding{Fault::WrongOutputs, error.what(), {}, finding.seconds};
  }

  finding.judgement = judge(question.expected, results, {}, options, entry.getContext());
  if (!finding.judgement.agrees() && !options.tolerance) {
    // A stored case may expect other numbers than the interpreter's, which noise is measured from.
    Stopwatch own;
    FailureOr<Tensors> plain = interpret(question.module.get(), question.inputs, options.run);
    if (failed(plain))
      return failure();
    NoisyProgram noisy(entry, coarsestPrecision(entry));
    finding.judgement = judge(question.expected, results,
                              NoiseSource{noisy, question.inputs, *plain, own.seconds()}, options,
                              entry.getContext());
  }
  if (options.isCancelled())
    return failure();
  finding.fault = finding.judgement.agrees() ? Fault::None : Fault::WrongValues;
  return finding;
}

} // namespace hlokit
