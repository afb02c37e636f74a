#include "hlokit/support/Diagnostics.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace hlokit {
namespace {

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
