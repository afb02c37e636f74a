#include "hlokit/compare/Check.h"

#include "hlokit/compare/cut/Search.h"
#include "hlokit/compare/cut/SideBySide.h"
#include "hlokit/compare/inputs/Trials.h"
#include "hlokit/compare/judge/Precision.h"
#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/portable/Forms.h"
#include "hlokit/support/Text.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace hlokit {
namespace {

/// Each costs a compilation, and the search needs its share of the runs.
constexpr unsigned kTrialsOfCheck = 6;

/// A command with a mistake in it fails on every piece, so the search would blame the first op.
LogicalResult expectToWorkAtAll(Tester &tester, const Finding &onWhole, MLIRContext *context) {
  for (StringRef op : {"abs %x", "add %x, %x"}) {
    std::string text = llvm::formatv("func.func @main(%x: {0}) -> {0} {{\n"
                                     "  %y = stablehlo.{1} : {0}\n  return %y : {0}\n}\n",
                                     "tensor<2xf32>", op);
    OwningOpRef<ModuleOp> module = readProgram(copyBuffer(text, "trivial"), context);
    Tensors inputs{Tensor::scalar(ElementType::F32, 1).broadcast({2}).dense()};
    FailureOr<Tensors> results = interpret(*module, inputs);
    FailureOr<Finding> finding =
        tester.test({std::move(module), inputs, *results}, "a trivial program");
    if (failed(finding))
      return success(tester.options.isCancelled());
    if (finding->fault == Fault::None || finding->fault == Fault::WrongValues)
      return success();
  }
  return emitError(UnknownLoc::get(context))
         << "the back end fails even on trivial programs, so look at its command. On yours, "
         << onWhole.message;
}

/// Repeats the first trial with each op by itself. If that fails, `failing` becomes that program.
LogicalResult checkSideBySide(const Subject &subject, Trials &trials, Tester &tester,
                              CheckReport &report, std::shared_ptr<const Case> &failing) {
  unsigned number = report.trials.front().number;
  FailureOr<Trial> trial = trials.make(number);
  if (failed(trial))
    return failure();
  FailureOr<Case> joint =
      sideBySide(Case::of(subject.function, trial->arguments, {}), tester.options.run);
  if (failed(joint))
    return failure(tester.options.isCancelled());
  FailureOr<Finding> finding = tester.test(*joint, "its distinct ops side by side");
  // That a back end refuses this program of ours says nothing about the user's.
  if (failed(finding) || finding->fault != Fault::WrongValues)
    return finding;
  report.trials.push_back({number, "again with each op by itself", {}});
  report.whole = *finding;
  report.noteFailure(tester.options, trial->inputs);
  failing = std::make_shared<Case>(std::move(*joint));
  return success();
}

void notePiece(CheckReport &report, Culprit culprit) {
  report.piece = std::move(culprit.piece);
  report.ofPiece = std::move(culprit.finding);
  for (Operation *step : stepsOf(report.piece->entry().front()))
    report.places.emplace_back(Place::of(step)).within = culprit.within;
}

LogicalResult reportCancelled(MLIRContext *context, const CheckOptions &options) {
  if (options.isCancelled())
    emitError(UnknownLoc::get(context)) << "the check was interrupted before it found a fault";
  return failure();
}

} // namespace

FailureOr<CheckReport> checkBackend(const Subject &subject, const Backend &backend,
                                    const CheckOptions &options) {
  MLIRContext *context = subject.function.getContext();
  FailureOr<std::unique_ptr<Trials>> trials = Trials::plan(subject, options);
  if (failed(trials))
    return failure();
  CheckReport report;
  Tester tester(backend, options);
  Evidence evidence;
  std::shared_ptr<const Case> whole;
  for (unsigned number : (*trials)->numbers(kTrialsOfCheck)) {
    whole.reset();
    FailureOr<Trial> trial = (*trials)->make(number);
    if (failed(trial))
      return failure();
    whole = std::make_shared<Case>(Case::of(subject.function, trial->arguments, trial->results));
    FailureOr<Finding> finding = tester.test(*whole, "the whole program on " + trial->description);
    if (failed(finding))
      return reportCancelled(context, options);
    report.trials.push_back({number, trial->description, finding->judgement});
    report.whole = *finding;
    evidence.add(finding->judgement);
    if (finding->fault != Fault::None) {
      report.noteFailure(options, trial->inputs);
      break;
    }
  }
  if (!report.differs && coarsestPrecision(subject.function).isNarrow()) {
    whole.reset();
    if (failed(checkSideBySide(subject, **trials, tester, report, whole)))
      return reportCancelled(context, options);
  }
  trials->reset();

  if (!report.differs) {
    report.doubt = evidence.doubt();
  } else if (report.whole.fault != Fault::WrongValues && report.trials.size() == 1 &&
             failed(expectToWorkAtAll(tester, report.whole, context))) {
    return failure();
  } else {
    Search search(tester, {std::move(whole), report.whole, {}});
    search.run();
    notePiece(report, std::move(search.best));
    report.cutShort = search.cutShort;
  }
  report.runs = tester.runs;
  return report;
}

FailureOr<CheckReport> checkCase(const Case &question, const Backend &backend,
                                 const CheckOptions &options) {
  FailureOr<Finding> finding = examine(question, backend, options, timeLimit(question, options));
  if (failed(finding))
    return reportCancelled(question.entry().getContext(), options);
  CheckReport report;
  report.trials.push_back({1, "the case's inputs", finding->judgement});
  report.whole = *finding;
  report.runs = 1;
  report.differs = finding->fault != Fault::None;
  if (report.differs) {
    report.inputs = question.inputs;
    auto copy =
        std::make_shared<Case>(Case::of(question.entry(), question.inputs, question.expected));
    notePiece(report, {copy, *finding, {}});
  } else {
    Evidence evidence;
    evidence.add(finding->judgement);
    report.doubt = evidence.doubt();
  }
  return report;
}

FailureOr<bool> checkCases(StringRef root, ArrayRef<std::string> folders, const Backend &backend,
                           const CheckOptions &options, MLIRContext *context, raw_ostream &os) {
  auto nameOf = [&](StringRef folder) {
    StringRef name = folder.substr(root.size()).ltrim('/');
    return printable(name.empty() ? llvm::sys::path::filename(folder) : name);
  };
  size_t width = strlen("Case"), passed = 0;
  for (const std::string &folder : folders)
    width = std::max(width, nameOf(folder).size());
  auto printRow = [&](StringRef name, StringRef verdict, StringRef detail) {
    os << llvm::left_justify(name, width + 2) << llvm::left_justify(verdict, 15) << detail << "\n";
    os.flush();
  };
  printRow("Case", "Verdict", "Detail");
  for (const std::string &folder : folders) {
    FailureOr<Case> question = Case::load(folder, context);
    if (failed(question)) {
      printRow(nameOf(folder), "unreadable", "see the error");
      continue;
    }
    FailureOr<CheckReport> report = checkCase(*question, backend, options);
    if (failed(report))
      return failure();
    passed += report->agrees();
    if (report->doubt.empty())
      printRow(nameOf(folder), faultName(report->whole.fault), report->whole.summary());
    else
      printRow(nameOf(folder), "no proof", report->doubt);
    if (folders.size() == 1 && StringRef(report->whole.message).contains('\n'))
      os << StringRef(report->whole.message).split('\n').second << "\n";
  }
  os << passed << " of " << folders.size() << " pass.\n";
  return passed == folders.size();
}

std::string CheckReport::describe() const {
  std::string text = describeTrials();
  llvm::raw_string_ostream os(text);
  if (!doubt.empty())
    os << "Nothing was proved: " << doubt << ". Give others with --inputs.\n";
  else if (!differs)
    os << "The back end agrees with the interpreter.\n";
  if (!differs)
    return text;

  os << "The back end goes wrong (" << faultName(whole.fault)
     << "). The smallest piece that does has " << countOps(*piece) << ":\n";
  constexpr size_t kMostListed = 12;
  for (const Place &place : ArrayRef(places).take_back(kMostListed))
    os << "  " << place.describe() << "\n";
  if (places.size() > kMostListed)
    os << "  and " << places.size() - kMostListed << " before these\n";
  os << (ofPiece.message.empty() ? ofPiece.judgement.describe()
                                 : "On this piece, " + ofPiece.message + "\n");
  if (!cutShort.empty())
    os << "There may be a smaller one. The search ended early: " << cutShort << ".\n";
  return text;
}

} // namespace hlokit
