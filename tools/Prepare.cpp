#include "hlokit/backends/Prepare.h"

#include "hlokit/backends/Arguments.h"
#include "hlokit/compare/Arguments.h"
#include "hlokit/compare/Backend.h"
#include "hlokit/io/Program.h"
#include "hlokit/portable/ExportFolder.h"
#include "tools/Inputs.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace hlokit::tools {
namespace {

constexpr const char *kPrepareHelp =
    R"(Does all that a back end needs: fixes sizes, finds known operations and gives them its names, inlines
what it does not know, expands what it cannot take, and simplifies. It reports what was named, and
what was left and why.

Usage: hlokit prepare FILE --for NAME [-o OUT] [options]

Example:
  hlokit prepare saved_model --for litert --shape input_ids=1x64 -o model.tflite
  hlokit prepare saved_model --for litert --shape input_ids=1x64 -o model.mlirbc
  hlokit check model.mlirbc --backend litert

  --for NAME          A profile's file, or one of:{0}
  -o OUT              Text for a name in .mlir or for "-". For the back end's own kind of file, such
                      as .tflite or .vmfb, what its installed compiler makes. Otherwise an artifact.
                      Without -o, there is only the report.
  --function NAME     The entry of a saved export
  --bake=false        Leave a saved export's weights as arguments. Buffers that an entry updates
                      always stay arguments.
  --shape ARG=2x8     The shape of an argument, by its name or position; may be repeated
  --dynamic-size N    The value of all other dynamic sizes
  --keep NAME         Another composite that the back end knows, or many as in 'acme.*'
  --explain           Also say what is raised, and why a near miss is not
)";

LogicalResult bakeWeights(ModuleOp module, StringRef path, StringRef function) {
  FailureOr<func::FuncOp> entry = findEntryFunction(module);
  HLOKIT_TRY(entry);
  Subject subject{*entry};
  auto files = fixedArguments(path, module.getContext(), function);
  HLOKIT_TRY(files);
  HLOKIT_TRY(loadWeights(subject, *files));
  return bindArguments(*entry, subject.weights);
}

LogicalResult writeResult(ModuleOp module, const Target &target, OutputKind kind, StringRef path) {
  auto writeArtifact = [&](raw_ostream &os) { return writePrepared(module, target, os); };
  return writeFile(path, module.getContext(), [&](raw_ostream &os) {
    switch (kind) {
    case OutputKind::Text:
      printProgram(module, os);
      return success();
    case OutputKind::Compiled:
      return compileWith(target.engine, writeArtifact, os, module.getContext());
    case OutputKind::Artifact:
      break;
    }
    return writeArtifact(os);
  });
}

} // namespace

LogicalResult prepare(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> path(cl::Positional, cl::desc("FILE"), cl::Required), outputPath("o");
  cl::opt<std::string> backEnd("for", cl::Required), function("function");
  cl::opt<bool> bakes("bake", cl::init(true)), explains("explain");
  cl::list<std::string> shapes("shape"), keep("keep");
  cl::opt<unsigned> dynamicSize("dynamic-size");
  parseOptions(line,
               llvm::formatv(kPrepareHelp, "\n" + std::string(22, ' ') + shippedProfiles()).str());

  // Faults in the options are reported before the long work.
  FailureOr<BackEndProfile> profile = loadProfile(backEnd, &context);
  HLOKIT_TRY(profile);
  FailureOr<OutputKind> kind = outputKind(profile->target, outputPath, &context);
  HLOKIT_TRY(kind);
  OwningOpRef<ModuleOp> module = loadProgram(path, &context, function);
  if (!module || (bakes && failed(bakeWeights(*module, path, function))))
    return failure();
  FailureOr<Preparation> report = hlokit::prepare(
      *module, {backEnd, llvm::to_vector(shapes), dynamicSize, llvm::to_vector(keep), explains});
  HLOKIT_TRY(report);
  if (!outputPath.empty())
    HLOKIT_TRY(writeResult(*module, report->target, *kind, outputPath));
  if (outputPath != "-")
    return printReport(report->describe(), context);
  llvm::errs() << report->describe();
  return success();
}

} // namespace hlokit::tools
