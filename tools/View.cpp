#include "hlokit/inspect/Drawing.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/io/Program.h"
#include "tools/Tool.h"

using namespace mlir;

constexpr StringRef kViewHelp =
    R"(Draws @main, or the only function, through Graphviz, with composites as nested boxes
and shapes on the edges. A repeated layer is drawn once.

Usage: hlokit view [FILE] -o OUT.svg [options]

  -o OUT     SVG, or by its extension .png, .pdf, or .dot (which needs no Graphviz)
  --depth N  Open this many levels of composites, calls and control flow; 0 opens none.
             The default opens as many as keep the picture small.
  --all      Also draw each repeat and weight, constants, and ops such as reshape
  --function NAME
             The entry of an export folder

Example:
  hlokit-opt model.mlir --hlokit-raise-composites | hlokit view -o model.svg
)";

LogicalResult hlokit::tools::view(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> path(cl::Positional, cl::desc("FILE"), cl::init("-")), function("function");
  cl::opt<std::string> outputPath("o", cl::init("-"));
  cl::opt<unsigned> depth("depth");
  cl::opt<bool> showsAll("all");
  parseOptions(line, kViewHelp);
  context.allowUnregisteredDialects();

  OwningOpRef<ModuleOp> module = loadProgram(path, &context, function);
  if (!module)
    return failure();
  FailureOr<func::FuncOp> entry = findEntryFunction(*module);
  if (failed(entry))
    return failure();
  DiagramOptions options{.showsAll = showsAll};
  if (depth.getNumOccurrences())
    options.depth = depth;
  return draw(*entry, options, outputPath);
}
