#include "hlokit/inspect/Summary.h"
#include "hlokit/portable/ExportFolder.h"
#include "tools/Tool.h"

using namespace mlir;

constexpr StringRef kInfoHelp =
    R"(Verifies a program, and prints its signature, op counts and tree of composites,
and the oldest version of the portable format that can hold it.

Usage: hlokit info [FILE] [options]

  --json           Print JSON, with every argument and every application of a composite
  --function NAME  The entry of an export folder

Example:
  hlokit-opt model.mlir --hlokit-raise-composites | hlokit info
)";

LogicalResult hlokit::tools::info(CommandLine line, MLIRContext &context) {
  cl::opt<std::string> path(cl::Positional, cl::desc("FILE"), cl::init("-")), function("function");
  cl::opt<bool> json("json");
  parseOptions(line, kInfoHelp);
  context.allowUnregisteredDialects();

  Buffer file = readProgramFile(path, &context, function);
  if (!file)
    return failure();
  FailureOr<Summary> summary = Summary::of(std::move(file), &context);
  if (failed(summary))
    return failure();
  return writeFile("-", &context, [&](raw_ostream &os) {
    json ? summary->printJson(os) : summary->print(os);
    return success();
  });
}
