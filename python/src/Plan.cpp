#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/ir/Ops.h"
#include "python/src/Module.h"
#include "python/src/Values.h"

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

SmallVector<Type> leaves(MLIRContext *context, TypeRange types) {
  SmallVector<Type> flat;
  TupleType::get(context, types).getFlattenedTypes(flat);
  return flat;
}

Tensors toTensors(nb::handle values, ArrayRef<Type> types, StringRef what) {
  Tensors tensors;
  for (nb::handle value : values) {
    size_t index = tensors.size();
    Type type = index < types.size() ? types[index] : Type();
    bool isToken = isa_and_present<stablehlo::TokenType>(type);
    tensors.push_back(isToken ? Tensor::token() : toTensor(value, type, what + " " + Twine(index)));
  }
  return tensors;
}

/// What a kernel gets as keyword arguments.
nb::object attributesOf(Operation *op) {
  if (auto composite = dyn_cast<stablehlo::CompositeOp>(op))
    return toPython(composite.getCompositeAttributes());
  for (StringRef name : {StringLiteral("backend_config"), kMhloBackendConfig})
    if (auto dictionary = op->getAttrOfType<DictionaryAttr>(name))
      return toPython(dictionary);
  nb::dict attributes;
  if (auto config = op->getAttrOfType<StringAttr>("backend_config"); config && !config.empty())
    attributes["backend_config"] = nb::bytes(config.data(), config.size());
  return attributes;
}

/// An entry function, planned with the user's kernels. One with kernels serves a single run.
class Plan {
public:
  Plan(const Module &module, const nb::dict &customCalls, const nb::dict &composites)
      : context(module.context) {
    UserKernels kernels{wrap(customCalls), wrap(composites)};
    checkWithoutGil(*context, [&]() -> LogicalResult {
      FailureOr<func::FuncOp> entry = findEntryFunction(*module.op);
      if (failed(entry))
        return failure();
      argumentTypes = leaves(context.get(), entry->getArgumentTypes());
      return executable = Executable::plan(*entry, std::move(kernels));
    });
  }

  nb::list run(const nb::tuple &arrays, int64_t memoryLimit, uint64_t seed) {
    Tensors arguments = toTensors(arrays, argumentTypes, "argument");
    std::optional<nb::python_error> interrupt;
    RunOptions options{.memoryLimit = memoryLimit, .seed = seed};
    options.isCancelled = [&] {
      nb::gil_scoped_acquire held;
      if (!interrupt && PyErr_CheckSignals())
        interrupt.emplace();
      return interrupt.has_value();
    };
    FailureOr<Tensors> results;
    try {
      checkWithoutGil(*context, [&] { return results = executable->run(arguments, options); });
    } catch (const Error &error) {
      if (!interrupt && !kernelFault)
        throw;
      nb::python_error &cause = interrupt ? *interrupt : *kernelFault;
      if (!interrupt && cause.matches(PyExc_Exception))
        nb::raise_from(cause, nb::module_::import_("hlokit").attr("Error"), "%s", error.what());
      throw std::move(cause);
    }
    return toArrays(*results, /*areWritable=*/true);
  }

private:
  nb::list toArrays(ArrayRef<Tensor> tensors, bool areWritable) const {
    nb::list arrays;
    for (const Tensor &tensor : tensors)
      arrays.append(toArray(tensor, areWritable, context));
    return arrays;
  }

  llvm::StringMap<UserKernel> wrap(const nb::dict &functions) {
    llvm::StringMap<UserKernel> kernels;
    for (auto [name, function] : functions) {
      held.append(function);
      kernels[nb::str(name).c_str()] = [this, function](Operation *op, ArrayRef<Tensor> operands) {
        return call(function, op, operands);
      };
    }
    return kernels;
  }

  Tensors call(nb::handle function, Operation *op, ArrayRef<Tensor> operands) {
    nb::gil_scoped_acquire gil;
    try {
      nb::object results =
          nb::module_::import_("hlokit._arrays")
              .attr("call_kernel")(function, toArrays(operands, /*areWritable=*/false),
                                   attributesOf(op));
      Tensors tensors = toTensors(results, leaves(context.get(), op->getResultTypes()), "result");
      // A kernel may fill the same array again at its next call.
      for (Tensor &tensor : tensors)
        tensor = std::move(tensor).writable();
      return tensors;
    } catch (nb::python_error &error) {
      std::string text = nb::repr(error.value()).c_str();
      kernelFault.emplace(std::move(error));
      throw RunError("the kernel raised " + text);
    }
  }

  Context context;
  nb::list held;
  SmallVector<Type> argumentTypes;
  FailureOr<Executable> executable;
  std::optional<nb::python_error> kernelFault;
};

} // namespace

void bindPlan(nb::module_ &core) {
  nb::class_<Plan>(core, "Plan")
      .def(nb::init<const Module &, const nb::dict &, const nb::dict &>(), nb::keep_alive<1, 2>())
      .def("run", &Plan::run);
}

} // namespace hlokit::python
