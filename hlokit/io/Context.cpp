#include "hlokit/io/Context.h"

#include "hlokit/io/Registration.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/FormatVariadic.h"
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
  os << describe(diagnostic.getLocation()) << nameOf(diagnostic.getSeverity()) << ": "
     << diagnostic;
  for (Diagnostic &note : diagnostic.getNotes())
    os << '\n' << describe(note);
  return text;
}

std::string describe(Location location) {
  if (auto place = location->findInstanceOf<FileLineColRange>()) {
    if (!place.getStartLine())
      return place.getFilename().str() + ": ";
    return llvm::formatv("{0}:{1}:{2}: ", place.getFilename().getValue(), place.getStartLine(),
                         place.getStartColumn());
  }
  auto name = location->findInstanceOf<NameLoc>();
  return name ? name.getName().str() + ": " : "";
}

InFlightDiagnostic emitFileError(MLIRContext *context, StringRef file) {
  return emitError(FileLineColLoc::get(context, file, 0, 0));
}

} // namespace hlokit
