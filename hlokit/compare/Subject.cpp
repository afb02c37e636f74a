#include "hlokit/compare/Subject.h"

#include "hlokit/analysis/Ports.h"

using namespace mlir;

namespace hlokit {

SmallVector<Subject::Input> Subject::inputs() const {
  SmallVector<Input> found;
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    if (weights.contains(index))
      continue;
    for (Type leaf : flatTypes(argument.getType()))
      found.push_back(
          {leaf, argument, leaf == argument.getType() ? argumentName(function, index).str() : ""});
  }
  return found;
}

Tensors Subject::withWeights(ArrayRef<Tensor> inputs) const {
  Tensors arguments;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (auto weight = weights.find(index); weight != weights.end()) {
      arguments.push_back(weight->second);
      continue;
    }
    size_t count = std::min(flatTypes(type).size(), inputs.size());
    llvm::append_range(arguments, inputs.take_front(count));
    inputs = inputs.drop_front(count);
  }
  // The interpreter reports a wrong number.
  llvm::append_range(arguments, inputs);
  return arguments;
}

void Subject::borrowWeights(const Subject &other) {
  if (weights.empty() && function.getNumArguments() == other.function.getNumArguments())
    weights = other.weights;
}

SmallVector<Type> flatTypes(TypeRange types) {
  SmallVector<Type> leaves;
  for (Type type : types) {
    if (auto tuple = dyn_cast<TupleType>(type))
      tuple.getFlattenedTypes(leaves);
    else
      leaves.push_back(type);
  }
  return leaves;
}

} // namespace hlokit
