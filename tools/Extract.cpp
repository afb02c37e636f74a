#include "hlokit/compare/Extract.h"

#include "tools/Inputs.h"

using namespace mlir;

namespace hlokit::tools {

constexpr StringRef kExtractHelp =
    R"(Runs a program once, and saves a case for each distinct composite or op, with the values that
reached it. By default it takes every composite, and every op that is in none.

Usage: hlokit extract FILE -o DIR [IN.npy...] [options]

Example:
  hlokit extract raised.mlir --composite hlokit.attention --inputs in.npz -o cases
  hlokit check cases --backend xla

  -o DIR              Gets a folder for each case, such as hlokit.attention-1
  --composite NAME    Take the composites of this name; may be repeated
  --op NAME           Take the ops of this name, also inside composites; may be repeated
)";

LogicalResult extract(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> path(cl::Positional, cl::desc("FILE"), cl::init("-"));
  cl::opt<std::string> outputPath("o", cl::Required);
  cl::list<std::string> composites("composite", cl::CommaSeparated), ops("op", cl::CommaSeparated);
  Inputs inputs;
  parseOptions(line, (kExtractHelp + kInputHelp).str());
  if (outputPath.empty())
    return emitError(UnknownLoc::get(&context)) << "-o needs the name of a folder";

  FailureOr<LoadedProgram> program = inputs.open(path, context);
  CompareOptions options;
  if (failed(program) || failed(inputs.fill(options, program->subject)))
    return failure();
  return extractCases(program->subject, {composites, ops}, options, [&](StringRef name, Case made) {
    std::string folder = outputPath + "/" + name.str();
    return succeeded(made.save(folder)) ? printReport(folder + "\n", context) : failure();
  });
}

} // namespace hlokit::tools
