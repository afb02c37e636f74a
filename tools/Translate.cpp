#include "hlokit/compare/Arguments.h"
#include "hlokit/compare/Results.h"
#include "hlokit/io/Program.h"
#include "hlokit/io/Serialization.h"
#include "hlokit/portable/ExportFolder.h"
#include "hlokit/support/Diagnostics.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Support/ToolUtilities.h"
#include "tools/Tool.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace hlokit::tools {
namespace {

constexpr StringRef kTranslateHelp =
    R"(Converts between text and portable artifacts, or runs a program.

Usage: hlokit-translate --serialize|--deserialize|--interpret [FILE] [-o OUT]

FILE is text, MLIR bytecode, a portable artifact, a saved jax.export.Exported or an
export folder; the default is standard input.

  --serialize                  Write a portable artifact. CHLO ops become composites.
    --target=X.Y.Z|current     For this version; the default is the oldest from 1.0.0 on
                               that can hold the program
    --strip-debuginfo          Without locations
  --deserialize                Write text
    --print-stablehlo-version  After a comment with the artifact's version
    --mlir-print-debuginfo     With locations
  --interpret                  Run @main, or the only function, and print its results
    --args='[dense<1> : tensor<2xi32>, ...]'
    --interpreter-print-dense  Print results as constants

  -o OUT                       Write here, and only if all goes well
  --function NAME              The entry of an export folder
  --split-input-file           Treat each part between `// -----` lines on its own
  --verify-diagnostics         Hold errors to the `// expected-error` comments

Example:
  hlokit-translate --serialize --target=1.9.0 model.mlir -o model.mlirbc
  hlokit-translate --deserialize model.mlirbc
)";

struct Translator {
  cl::opt<std::string> inputPath{cl::Positional, cl::desc("FILE"), cl::init("-")};
  cl::opt<std::string> outputPath{"o", cl::init("-")};
  cl::opt<bool> serializes{"serialize"}, deserializes{"deserialize"}, interprets{"interpret"};
  cl::opt<std::string> target{"target"}, arguments{"args"}, function{"function"};
  cl::opt<bool> stripsLocations{"strip-debuginfo"}, printsVersion{"print-stablehlo-version"},
      printsDense{"interpreter-print-dense"}, allowsUnregistered{"allow-unregistered-dialect"},
      splitsInput{"split-input-file"}, verifiesDiagnostics{"verify-diagnostics"};

  /// Scripts for stablehlo-translate pass this. An op of another dialect is an error all the same.
  cl::opt<bool> allowsOtherDialects{"allow-other-dialects", cl::Hidden};

  LogicalResult printResults(ModuleOp module, raw_ostream &os) const {
    FailureOr<Tensors> tensors = parseArguments(arguments, module.getContext());
    if (succeeded(tensors))
      tensors = interpret(module, *tensors);
    if (failed(tensors))
      return failure();
    for (const Tensor &result : *tensors) {
      DenseElementsAttr elements = result.toAttribute(module.getContext());
      printsDense ? elements.print(os) : printElements(elements, os);
      os << '\n';
    }
    return success();
  }

  LogicalResult translate(Buffer input, MLIRContext &context, raw_ostream &os) const {
    FailureOr<Version> version = storedVersion(input->getBuffer());
    OwningOpRef<ModuleOp> module = readProgram(std::move(input), &context);
    if (!module)
      return failure();
    if (serializes)
      return serialize(*module, target, os, {.stripLocations = stripsLocations});
    if (interprets)
      return printResults(*module, os);
    if (printsVersion && succeeded(version))
      os << "// Reading portable artifact with StableHLO version: " << *version << "\n";
    printProgram(*module, os);
    return success();
  }

  LogicalResult translatePart(Buffer part, MLIRContext &context, raw_ostream &os) const {
    if (!verifiesDiagnostics)
      return translate(std::move(part), context, os);
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*part), {});
    SourceMgrDiagnosticVerifierHandler expected(sources, &context);
    std::ignore = translate(llvm::MemoryBuffer::getMemBuffer(*part), context, os);
    return expected.verify();
  }
};

} // namespace

LogicalResult translate(CommandLine line, MLIRContext &context) {
  Translator tool;
  registerAsmPrinterCLOptions();
  parseOptions(line, kTranslateHelp);
  if (tool.serializes + tool.deserializes + tool.interprets != 1)
    return emitError(UnknownLoc::get(&context))
           << "give one of --serialize, --deserialize and --interpret; see --help";
  context.allowUnregisteredDialects(tool.allowsUnregistered);

  Buffer input = readProgramFile(tool.inputPath, &context, tool.function);
  bool splits = input && tool.splitsInput && formOf(input->getBuffer()) == Form::Text;
  if (splits)
    input = prepareText(std::move(input), &context);
  if (!input)
    return failure();
  return writeFile(tool.outputPath, &context, [&](raw_ostream &os) {
    if (!splits)
      return tool.translatePart(std::move(input), context, os);
    return splitAndProcessBuffer(
        std::move(input),
        [&](Buffer part, raw_ostream &os) {
          if (part->getBuffer().trim().empty())
            return success();
          // A part is a view into the whole, and the parser needs a null character at its end.
          return tool.translatePart(copyBuffer(part->getBuffer(), part->getBufferIdentifier()),
                                    context, os);
        },
        os);
  });
}

} // namespace hlokit::tools
