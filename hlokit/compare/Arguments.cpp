#include "hlokit/compare/Arguments.h"

#include "hlokit/arrays/Arrays.h"
#include "hlokit/compare/Keys.h"
#include "hlokit/ir/ExportedCall.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/portable/Forms.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Text.h"
#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringSet.h"

#include <random>

using namespace mlir;

namespace hlokit {
namespace {

/// Makes a token for each token, and asks `make` for the other arguments in order.
FailureOr<Tensors> makeArguments(const Subject &subject,
                                 function_ref<Tensor(TensorType, ElementType)> make) {
  Tensors arguments;
  try {
    for (const Subject::Input &input : subject.inputs()) {
      Type type = input.type;
      std::optional<ElementType> element = elementTypeOf(type);
      if (isa<stablehlo::TokenType>(type))
        arguments.push_back(Tensor::token());
      else if (element && isa<TensorType>(type))
        arguments.push_back(make(cast<TensorType>(type), *element));
      else
        fail("no array can stand for " + shortType(type));
    }
  } catch (const RunError &error) {
    return emitError(subject.function.getLoc())
           << "argument " << arguments.size() << ": " << Twine(error.what());
  }
  return arguments;
}

Tensor randomTensor(ElementType type, ArrayRef<int64_t> shape, std::mt19937_64 &random) {
  if (isComplex(type) || isFloat(type)) {
    Tensor tensor = Tensor::allocate(isFloat(type) ? ElementType::F32 : ElementType::C64, shape);
    float variance = shape.size() < 2 ? 1 : 1.0f / std::max<int64_t>(shape.back(), 1);
    // The standard distributions are slow, and give other numbers in each library.
    float step = std::sqrt(3 * variance) * 0x1p-31f;
    std::generate_n(tensor.data<float>(), tensor.size() * (1 + isComplex(type)),
                    [&] { return step * static_cast<int32_t>(random()); });
    return tensor.as(type);
  }
  Tensor tensor = Tensor::allocate(ElementType::U8, shape);
  std::generate_n(tensor.data<uint8_t>(), tensor.size(),
                  [&] { return random() % (bitWidth(type) <= 2 ? 2 : 4); });
  return tensor.as(type);
}

/// Of an array for each input that JAX takes, leaves those that an exported `@main` uses.
void pickKeptInputs(std::vector<Array> &arrays, ArrayRef<std::string> names,
                    ArrayRef<int64_t> kept) {
  SmallVector<std::string> allNames(arrays.size());
  for (auto [position, name] : llvm::zip_equal(kept, names))
    allNames[position] = name;
  llvm::StringSet<> keys;
  for (const Array &array : arrays)
    keys.insert(array.name);
  // The unused inputs have no names by which to place their keys.
  if (!keys.contains("") &&
      llvm::all_of(names, [&](StringRef name) { return keys.contains(name); }))
    return orderByKeys(arrays, names);
  orderByKeys(arrays, allNames);
  std::vector<Array> picked;
  for (int64_t position : kept)
    picked.push_back(arrays[position]);
  arrays = std::move(picked);
}

} // namespace

Tensor adaptArray(const Array &array, ElementType wanted) {
  const Tensor &given = array.tensor;
  bool numpyLacksIt = numpyStorage(wanted) != wanted;
  if (array.isUntyped) {
    if (!numpyLacksIt || byteWidth(wanted) != byteWidth(given.type))
      fail("expected " + numpyName(wanted) + ", but got untyped elements of " +
           Twine(byteWidth(given.type)) + " bytes, as NumPy saves bfloat16 and the 8-bit floats");
    Tensor typed = bitWidth(wanted) < 8 ? Tensor(given).writable() : given;
    typed.type = wanted;
    if (bitWidth(wanted) < 8)
      for (uint8_t &byte : MutableArrayRef(typed.data<uint8_t>(), typed.size()))
        byte &= (1 << bitWidth(wanted)) - 1;
    return typed;
  }
  if (numpyLacksIt && isFloat(wanted) && isFloat(given.type))
    return given.as(wanted);
  if (numpyLacksIt && isInteger(wanted) && isInteger(given.type)) {
    Tensor narrow = given.as(wanted);
    if (narrow.integers() != given.integers())
      fail("it holds values outside the range of " + numpyName(wanted));
    return narrow;
  }
  return given;
}

FailureOr<std::vector<Array>> loadArrays(StringRef path, MLIRContext *context) {
  Buffer file = readFile(path, context);
  if (!file)
    return failure();
  return readArrays(*file, context);
}

LogicalResult loadWeights(Subject &subject, ArrayRef<std::string> paths) {
  MLIRContext *context = subject.function.getContext();
  for (auto [argument, path] : llvm::zip(subject.function.getArguments(), paths)) {
    if (path.empty())
      continue;
    FailureOr<std::vector<Array>> read = loadArrays(path, context);
    if (failed(read))
      return failure();
    try {
      std::optional<ElementType> type = elementTypeOf(argument.getType());
      if (read->size() != 1 || !type)
        fail("expected one array of " + shortType(argument.getType()));
      subject.weights[argument.getArgNumber()] = adaptArray(read->front(), *type);
    } catch (const RunError &error) {
      return emitFileError(context, path) << Twine(error.what());
    }
  }
  return success();
}

FailureOr<Tensors> loadArguments(const Subject &subject, ArrayRef<std::string> paths) {
  func::FuncOp function = subject.function;
  MLIRContext *context = function.getContext();
  std::vector<Array> arrays;
  SmallVector<std::string> names;
  for (const Subject::Input &input : subject.inputs())
    if (!isa<stablehlo::TokenType>(input.type))
      names.push_back(input.name);
  try {
    for (const std::string &path : paths) {
      FailureOr<std::vector<Array>> read = loadArrays(path, context);
      if (failed(read))
        return failure();
      if (paths.size() > 1)
        resolveNumberedKeys(*read, names);
      llvm::append_range(arrays, *read);
    }
    std::optional<ExportedCall> call = ExportedCall::of(function);
    if (call && call->inputCount == arrays.size() && call->kept.size() == names.size())
      pickKeptInputs(arrays, names, call->kept);
    else
      orderByKeys(arrays, names);
  } catch (const RunError &error) {
    return emitFileError(context, llvm::join(paths, ", ")) << Twine(error.what());
  }
  if (arrays.size() != names.size())
    return emitError(function.getLoc()) << "@" << function.getName() << " takes " << names.size()
                                        << " arrays, but " << arrays.size() << " were given"
                                        << (paths.empty() ? "; use --inputs FILE or --random" : "");
  auto next = arrays.begin();
  return makeArguments(
      subject, [&](TensorType, ElementType element) { return adaptArray(*next++, element); });
}

FailureOr<Tensors> parseArguments(StringRef text, MLIRContext *context) {
  Buffer prepared = prepareText(copyBuffer(text.empty() ? "[]" : text, "--args"), context);
  if (!prepared)
    return failure();
  auto list = dyn_cast_if_present<ArrayAttr>(parseAttribute(prepared->getBuffer(), context));
  if (!list || !llvm::all_of(list, llvm::IsaPred<DenseIntOrFPElementsAttr>))
    return emitFileError(context, "--args")
           << "expected a list of constants, such as [dense<1> : tensor<2xi32>]";
  try {
    return llvm::map_to_vector<2>(list.getAsRange<DenseElementsAttr>(),
                                  [](ElementsAttr value) { return Tensor::fromAttribute(value); });
  } catch (const RunError &error) {
    return emitFileError(context, "--args") << Twine(error.what());
  }
}

FailureOr<Tensors> randomArguments(const Subject &subject, uint64_t seed, int64_t dynamicSize) {
  std::mt19937_64 random(seed);
  return makeArguments(subject, [&](TensorType type, ElementType element) {
    if (!type.hasRank())
      fail("a random input needs a rank");
    Dims shape(type.getShape());
    std::ranges::replace(shape, ShapedType::kDynamic, dynamicSize);
    return randomTensor(element, shape, random);
  });
}

} // namespace hlokit
