#include "hlokit/io/Context.h"

#include "hlokit/io/Registration.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;

namespace hlokit {
namespace {

/// MLIR takes its locks only in a context that has a pool.
class CallingThread final : public llvm::ThreadPoolInterface {
  void asyncEnqueue(llvm::unique_function<void()> task, llvm::ThreadPoolTaskGroup *) override {
    task();
  }
  void wait() override {}
  void wait(llvm::ThreadPoolTaskGroup &) override {}
  unsigned getMaxConcurrency() const override { return 1; }
};

StringRef nameOf(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Note:
    return "note";
  case DiagnosticSeverity::Remark:
    return "remark";
  case DiagnosticSeverity::Warning:
    return "warning";
  default:
    return "error";
  }
}

void printLocation(raw_ostream &os, Location location) {
  if (auto place = location->findInstanceOf<FileLineColRange>()) {
    os << place.getFilename().getValue();
    if (place.getStartLine())
      os << ':' << place.getStartLine() << ':' << place.getStartColumn();
    os << ": ";
  } else if (auto name = location->findInstanceOf<NameLoc>()) {
    os << name.getName().getValue() << ": ";
  }
}

} // namespace

std::unique_ptr<MLIRContext> makeContext() {
  static CallingThread pool;
  DialectRegistry registry;
  registerDialects(registry);
  auto context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->setThreadPool(pool);
  context->printOpOnDiagnostic(false);
  return context;
}

std::string describe(Diagnostic &diagnostic) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printLocation(os, diagnostic.getLocation());
  os << nameOf(diagnostic.getSeverity()) << ": " << diagnostic;
  for (Diagnostic &note : diagnostic.getNotes())
    os << '\n' << describe(note);
  return text;
}

InFlightDiagnostic emitFileError(MLIRContext *context, StringRef file) {
  return emitError(FileLineColLoc::get(context, file, 0, 0));
}

} // namespace hlokit
