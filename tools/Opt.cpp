#include "hlokit/io/Program.h"
#include "hlokit/io/Registration.h"
#include "hlokit/portable/ArgumentNames.h"
#include "hlokit/portable/ExportFolder.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/OtherDialects.h"
#include "hlokit/support/TextStream.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tools/OptBinary.h"
#include "tools/Tool.h"

using namespace mlir;

namespace hlokit::tools {
namespace {

constexpr StringRef kOptHelp = R"(Runs passes on a StableHLO program, in the order given.

Usage: hlokit-opt [FILE] [--PASS[='option=value ...']]... [-o OUT]

FILE is text, MLIR bytecode, a portable artifact, a saved jax.export.Exported or an
export folder; the default is standard input.

Composites:
  --hlokit-prepare=for=NAME               All that a back end needs, in one step
  --hlokit-build-composites               From boundary markers (strict)
  --hlokit-raise-composites               From known operations such as gelu and attention
                                          (only, except, profile, patterns, explain)
  --stablehlo-wrap-in-composite           From single ops
                                          (op-names, version, namespace, skip-reducers)
  --hlokit-inline-composites              Replace by their ops (only, except)
  --stablehlo-legalize-composite-to-call  Replace by calls (except)

Shapes:
  --stablehlo-refine-arguments            Give @main more specific argument types (types)
  --stablehlo-refine-shapes               Carry static shapes through the program
  --stablehlo-canonicalize-dynamism       Replace dynamic ops by static ones
  --stablehlo-check-shape-assertions      Check and remove JAX's shape assertions

Other passes:
  --stablehlo-target-independent-optimization  Fold constants and simplify
  --stablehlo-compatibility-expander      Rewrite what an older version lacks (target)
  --stablehlo-legalize-quant-to-math      Replace quantized types by integers
  --chlo-legalize-to-stablehlo            Lower CHLO ops
  --hlokit-strip-shardings                Leave a program for one device, without Shardy
  --hlokit-strip-guards                   Remove the checks of a PyTorch export
  --canonicalize, --cse, --inline, --symbol-dce, --strip-debuginfo

Options:
  -o OUT                                  Write here, and only if all goes well
  --function NAME                         The entry of an export folder
  --pass-pipeline='builtin.module(...)'   Give all passes as one string
  --emit-bytecode                         Write MLIR bytecode, which is not portable
  --mlir-print-debuginfo                  Print locations
  --mlir-print-op-generic                 Print the generic form
  --mlir-elide-elementsattrs-if-larger=N  Leave out large constants
  --allow-unregistered-dialect            Accept ops of other dialects
  --split-input-file, --verify-diagnostics
  --help-list                             List every pass and option

Example:
  hlokit-opt model.mlir --stablehlo-wrap-in-composite='op-names=stablehlo.dot_general'
)";

void addLastPass(MlirOptMainConfig &config, std::unique_ptr<Pass> (*create)()) {
  config.setPassPipelineSetupFn([given = config, create](PassManager &passes) {
    LogicalResult result = given.setupPassPipeline(passes);
    passes.addPass(create());
    return result;
  });
}

} // namespace

LogicalResult opt(CommandLine line, MLIRContext &context) {
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  MlirOptMainConfig::registerCLOptions(registry);
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  cl::opt<std::string> inputPath(cl::Positional, cl::desc("FILE"), cl::init("-"));
  cl::opt<std::string> outputPath("o", cl::desc("The output file"), cl::init("-"));
  cl::opt<std::string> function("function", cl::desc("The entry of an export folder"));
  parseOptions(line, kOptHelp);

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  context.allowUnregisteredDialects(config.shouldAllowUnregisteredDialects());
  Buffer input;
  if (!config.shouldShowDialects() && !config.shouldListPasses()) {
    input = readProgramFile(inputPath, &context, function);
    if (input && formOf(input->getBuffer()) != Form::Text)
      return optimizeBinary(std::move(input), config, outputPath, context);
    if (input)
      input = prepareText(std::move(input), &context);
    if (!input)
      return failure();
    if (!config.shouldAllowUnregisteredDialects() &&
        mayHoldOtherAttributes(input->getBuffer(), &context))
      addLastPass(config.allowUnregisteredDialects(true), createRefuseOtherOpsPass);
  }
  if (!config.shouldEmitBytecode() && !OpPrintingFlags().shouldPrintDebugInfo())
    addLastPass(config, createKeepArgumentNamesPass);
  return writeFile(outputPath, &context, [&](raw_ostream &os) {
    TextStream text(os);
    return MlirOptMain(config.shouldEmitBytecode() ? os : text, std::move(input), registry, config);
  });
}

} // namespace hlokit::tools
