#include "tools/Inputs.h"

#include "hlokit/compare/Arguments.h"
#include "hlokit/io/Program.h"

using namespace mlir;

namespace hlokit::tools {

FailureOr<Tensors> Inputs::make(func::FuncOp function, bool randomByDefault) const {
  std::map<unsigned, std::string> byPosition;
  for (const cl::list<std::string> *list : {std::addressof(paths), std::addressof(morePaths)})
    for (size_t i = 0; i < list->size(); ++i)
      byPosition[list->getPosition(i)] = (*list)[i];
  auto files = llvm::to_vector(llvm::make_second_range(byPosition));
  if (isRandom && !files.empty())
    return emitError(UnknownLoc::get(function.getContext()))
           << "give either input files or --random";
  if (files.empty() && (isRandom || randomByDefault))
    return randomArguments(function, seed, dynamicSize);
  return loadArguments(function, files);
}

LogicalResult LoadedProgram::load(StringRef path, MLIRContext &context) {
  module = loadProgram(path, &context);
  return success(module && succeeded(entry = findEntryFunction(*module)));
}

} // namespace hlokit::tools
