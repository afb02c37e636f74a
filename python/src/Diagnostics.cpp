#include "hlokit/support/Diagnostics.h"
#include "hlokit/io/Registration.h"
#include "hlokit/support/Text.h"
#include "python/src/Module.h"

#include <thread>

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {

Context makeContext() {
  Context context = hlokit::makeContext();
  // Loading a dialect later would race with other threads that use the context.
  context->loadAllAvailableDialects();
  return context;
}

void check(MLIRContext &context, function_ref<LogicalResult()> action) {
  std::vector<std::string> errors, warnings, remarks;
  ScopedDiagnosticHandler handler(&context, [&, id = std::this_thread::get_id()](Diagnostic &said) {
    if (std::this_thread::get_id() != id)
      return failure();
    DiagnosticSeverity severity = said.getSeverity();
    (severity == DiagnosticSeverity::Error     ? errors
     : severity == DiagnosticSeverity::Warning ? warnings
                                               : remarks)
        .push_back(validText(describe(said)));
    return success();
  });
  LogicalResult result = success(succeeded(action()) && succeeded(checkSharedFiles(&context)));

  for (const std::string &remark : remarks)
    PySys_FormatStderr("%s\n", remark.c_str());
  for (const std::string &warning : warnings)
    if (PyErr_WarnEx(PyExc_UserWarning, warning.c_str(), /*stack_level=*/2))
      throw nb::python_error();
  if (failed(result))
    throw Error(llvm::join(errors, "\n"));
}

void checkWithoutGil(MLIRContext &context, function_ref<LogicalResult()> action) {
  check(context, [&] {
    nb::gil_scoped_release released;
    return action();
  });
}

} // namespace hlokit::python
