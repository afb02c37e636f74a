#include "hlokit/io/Program.h"
#include "hlokit/io/Registration.h"
#include "hlokit/support/Diagnostics.h"

using namespace mlir;

constexpr StringRef kProgram = R"(func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.custom_call @xla_mark_tensor(%x) {
    backend_config = "{\"name\": \"a.b\", \"pos\": 0, \"id\": \"0\", \"is_input\": true}"
  } : (tensor<f32>) -> tensor<f32>
  %1 = stablehlo.tanh %0 : tensor<f32>
  %2 = stablehlo.custom_call @xla_mark_tensor(%1) : (tensor<f32>) -> tensor<f32>
  return %2 : tensor<f32>
})";

/// Any configuration of the last marker is refused, or else gives a program that can be read again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  context->getDiagEngine().registerHandler([](Diagnostic &said) { hlokit::describe(said); });
  auto read = [&](StringRef text) {
    OwningOpRef<ModuleOp> module =
        hlokit::readProgram(hlokit::copyBuffer(text, "input"), context.get());
    if (!module)
      llvm::report_fatal_error("this cannot be read:\n" + text);
    return module;
  };
  OwningOpRef<ModuleOp> module = read(kProgram);
  Operation *marker = module->lookupSymbol("main")->getRegion(0).front().back().getPrevNode();
  marker->setAttr(
      "backend_config",
      StringAttr::get(context.get(), StringRef(reinterpret_cast<const char *>(data), size)));
  if (failed(hlokit::runPipeline(*module, "hlokit-build-composites")))
    return 0;
  std::string printed;
  llvm::raw_string_ostream os(printed);
  hlokit::printProgram(*module, os);
  read(printed);
  return 0;
}
