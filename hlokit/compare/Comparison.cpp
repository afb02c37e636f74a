#include "hlokit/compare/Comparison.h"

#include "hlokit/compare/Results.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Text.h"
#include "llvm/Support/Format.h"

using namespace mlir;

namespace hlokit {
namespace {

struct Verdict {
  bool agrees;
  std::string text;
};

bool isNan(std::complex<double> value) {
  return std::isnan(value.real()) || std::isnan(value.imag());
}

void printIndex(ArrayRef<int64_t> shape, int64_t position, raw_ostream &os) {
  Dims strides = rowMajorStrides(shape);
  llvm::interleaveComma(llvm::seq(shape.size()), os << '[',
                        [&](size_t axis) { os << position / strides[axis] % shape[axis]; });
  os << ']';
}

Verdict compare(Tensor first, Tensor second, Tolerance tolerance, MLIRContext *context) {
  Verdict verdict{first.type == second.type && first.shape == second.shape, ""};
  llvm::raw_string_ostream os(verdict.text);
  os << first.mlirType(context);
  if (!verdict.agrees)
    os << " against " << second.mlirType(context);
  if (first.shape != second.shape)
    return verdict;

  first = first.dense(), second = second.dense();
  bool isExact = first.type == second.type && !isFloat(first.type) && !isComplex(first.type);
  ElementReader firstReader(first), secondReader(second);
  int64_t count = first.size(), width = byteWidth(first.type), outside = 0, nans = 0, worst = 0;
  double absolute = 0, relative = 0;
  for (int64_t i = 0; i < count; ++i) {
    std::complex<double> a = firstReader.next(), b = secondReader.next();
    bool areNan = isNan(a) && isNan(b);
    nans += areNan;
    // Two large integers can round to one double.
    if (isExact ? !memcmp(first.bytes + i * width, second.bytes + i * width, width)
                : a == b || areNan)
      continue;
    double error = std::max<double>(std::abs(a - b), isExact);
    if (!std::isfinite(error))
      error = INFINITY;
    outside += isExact || std::isinf(error) ||
               error > tolerance.absolute + tolerance.relative * std::abs(a);
    relative = std::max(relative, std::isinf(error) ? error : error / std::abs(a));
    if (error > absolute)
      absolute = error, worst = i;
  }

  if (absolute == 0) {
    os << ", equal values";
  } else {
    printIndex(first.shape, worst, os << llvm::format(", largest error %.3g at ", absolute));
    os << llvm::format(", largest relative error %.3g", relative);
  }
  if (outside)
    os << ", " << outside << " of " << count << " elements out of tolerance";
  if (nans)
    os << ", " << nans << " of " << count << " elements NaN in both";
  verdict.agrees &= outside == 0;
  return verdict;
}

/// Runs both again, and pairs the n-th application of a name in one with that in the other.
LogicalResult printFirstDifferingComposite(const Executable &first, const Executable &second,
                                           ArrayRef<Tensor> arguments, Tolerance tolerance,
                                           RunOptions options, raw_ostream &os) {
  struct History {
    std::vector<Tensors> firstResults;
    size_t secondCount = 0;
    bool hasDiffered = false;
  };
  llvm::StringMap<History> histories;
  auto nameOf = [](Operation *op) { return cast<stablehlo::CompositeOp>(op).getName(); };
  options.observeComposite = [&](Operation *op, ArrayRef<Tensor> results) {
    histories[nameOf(op)].firstResults.emplace_back(results);
  };
  if (failed(first.run(arguments, options)))
    return failure();

  std::vector<std::tuple<Operation *, size_t, std::string>> differences;
  options.observeComposite = [&](Operation *op, ArrayRef<Tensor> results) {
    History &history = histories[nameOf(op)];
    size_t use = history.secondCount++;
    if (history.hasDiffered || use >= history.firstResults.size())
      return;
    for (auto [a, b] : llvm::zip(history.firstResults[use], results)) {
      if (Verdict verdict = compare(a, b, tolerance, op->getContext()); !verdict.agrees) {
        differences.emplace_back(op, use, verdict.text);
        history.hasDiffered = true;
        return;
      }
    }
  };
  if (failed(second.run(arguments, options)))
    return failure();

  auto isShared = [](const History &history) {
    return history.firstResults.size() == history.secondCount;
  };
  for (auto &[op, use, text] : differences) {
    if (const History &history = histories[nameOf(op)]; isShared(history)) {
      os << "First composite that differs: " << printable(nameOf(op)) << " (use " << use + 1
         << " of " << history.secondCount << ")\n  " << describe(op->getLoc()) << text << '\n';
      return success();
    }
  }
  if (llvm::any_of(histories, [&](const auto &entry) { return isShared(entry.second); }))
    os << "The composites that both programs have agree, so the cause lies elsewhere.\n";
  return success();
}

} // namespace

FailureOr<bool> compareRuns(func::FuncOp first, func::FuncOp second, ArrayRef<Tensor> arguments,
                            Tolerance tolerance, const RunOptions &options, raw_ostream &os) {
  FailureOr<Executable> firstPlan = Executable::plan(first), secondPlan = Executable::plan(second);
  if (failed(firstPlan) || failed(secondPlan))
    return failure();
  FailureOr<Tensors> firstResults = firstPlan->run(arguments, options);
  if (failed(firstResults))
    return failure();
  FailureOr<Tensors> secondResults = secondPlan->run(arguments, options);
  if (failed(secondResults))
    return failure();

  bool agree = firstResults->size() == secondResults->size();
  if (!agree)
    os << "The first program has " << firstResults->size() << " results, and the second "
       << secondResults->size() << ".\n";
  for (size_t i = 0; i < std::min(firstResults->size(), secondResults->size()); ++i) {
    Verdict verdict =
        compare((*firstResults)[i], (*secondResults)[i], tolerance, first.getContext());
    os << "result " << i << ": " << verdict.text << '\n';
    agree &= verdict.agrees;
  }
  if (!agree && failed(printFirstDifferingComposite(*firstPlan, *secondPlan, arguments, tolerance,
                                                    options, os)))
    return failure();
  os << (agree ? "The programs agree" : "The programs differ")
     << llvm::format(" (atol %g, rtol %g).\n", tolerance.absolute, tolerance.relative);
  return agree;
}

} // namespace hlokit
