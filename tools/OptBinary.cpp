#include "tools/OptBinary.h"

#include "hlokit/io/Program.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace hlokit::tools {
namespace {

LogicalResult runPasses(ModuleOp module, const MlirOptMainConfig &config) {
  auto passes = PassManager::on<ModuleOp>(module.getContext(), PassManager::Nesting::Implicit);
  passes.enableVerifier(config.shouldVerifyPasses());
  if (failed(applyPassManagerCLOptions(passes)))
    return failure();
  applyDefaultTimingPassManagerCLOptions(passes);
  if (failed(config.setupPassPipeline(passes)) || failed(passes.run(module)))
    return failure();
  if (StringRef path = config.getReproducerFilename(); !path.empty())
    makeReproducer(passes.getOpAnchorName(), passes.getPasses(), module, path);
  return success();
}

LogicalResult writeBytecode(ModuleOp module, const MlirOptMainConfig &config, raw_ostream &os) {
  BytecodeWriterConfig writer;
  if (std::optional<int64_t> version = config.bytecodeVersionToEmit())
    writer.setDesiredBytecodeVersion(*version);
  writer.setElideResourceDataFlag(config.shouldElideResourceDataFromBytecode());
  return writeBytecodeToFile(module, os, writer);
}

} // namespace

LogicalResult optimizeBinary(Buffer input, const MlirOptMainConfig &config, StringRef outputPath,
                             MLIRContext &context) {
  context.disableMultithreading();
  OwningOpRef<ModuleOp> module = readProgram(std::move(input), &context);
  if (!module)
    return failure();
  return writeFile(outputPath, &context, [&](raw_ostream &os) {
    if (failed(runPasses(*module, config)))
      return failure();
    if (config.shouldEmitBytecode())
      return writeBytecode(*module, config, os);
    printProgram(*module, os);
    os << '\n';
    return success();
  });
}

} // namespace hlokit::tools
