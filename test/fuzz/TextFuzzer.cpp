#include "hlokit/io/Program.h"
#include "hlokit/io/Registration.h"
#include "hlokit/support/Diagnostics.h"

using namespace mlir;

/// Any text is refused, or else printed as text that is read again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  context->getDiagEngine().registerHandler([](Diagnostic &said) { hlokit::describe(said); });
  auto read = [&](StringRef text) {
    return hlokit::readProgram(hlokit::copyBuffer(text, "input"), context.get());
  };
  OwningOpRef<ModuleOp> module = read({reinterpret_cast<const char *>(data), size});
  if (!module)
    return 0;
  std::string printed;
  llvm::raw_string_ostream os(printed);
  hlokit::printProgram(*module, os);
  if (!read(printed))
    llvm::report_fatal_error("this was printed, but cannot be read:\n" + Twine(printed));
  return 0;
}
