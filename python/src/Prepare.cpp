#include "python/src/Prepare.h"

#include "hlokit/backends/Arguments.h"
#include "hlokit/backends/Prepare.h"
#include "hlokit/support/Files.h"
#include "hlokit/support/Text.h"
#include "python/src/Values.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

using Texts = std::vector<std::string>;

StringRef textOf(const nb::bytes &bytes) { return {bytes.c_str(), bytes.size()}; }

Module withBoundArguments(const Module &module, const std::map<unsigned, nb::object> &values) {
  ConstantArena arena(module.context.get());
  OwningOpRef<ModuleOp> copy = module.op.get().clone();
  FailureOr<func::FuncOp> entry;
  check(*module.context, [&] { return entry = findEntryFunction(*copy); });
  std::map<unsigned, Tensor> tensors;
  for (const auto &[position, value] : values) {
    if (position >= entry->getNumArguments())
      throw nb::index_error("there is no such argument");
    tensors[position] =
        toTensor(value, entry->getArgumentTypes()[position], "argument " + Twine(position));
  }
  checkWithoutGil(*module.context, [&] { return bindArguments(*entry, tensors); });
  return {module.context, std::move(copy)};
}

nb::tuple prepareCopy(const Module &module, const nb::bytes &backEnd, const Texts &shapes,
                      unsigned dynamicSize, const Texts &keep) {
  PreparePassOptions options{textOf(backEnd).str(), llvm::to_vector(shapes), dynamicSize,
                             llvm::to_vector(keep)};
  FailureOr<Preparation> report;
  Module prepared =
      changedCopy(module, [&](ModuleOp copy) { return report = prepare(copy, options); });
  return nb::make_tuple(std::move(prepared), std::move(*report));
}

nb::list namedIn(const Preparation &report) {
  nb::list rows;
  for (const auto &[name, count] : report.named)
    rows.append(nb::make_tuple(validText(name), count));
  return rows;
}

nb::list leftIn(const Preparation &report) {
  nb::list rows;
  for (const auto &[key, count] : report.left)
    rows.append(nb::make_tuple(validText(key.first), validText(key.second), count));
  return rows;
}

const char *kindOfOutput(const Preparation &report, const Module &module, const nb::bytes &path) {
  FailureOr<OutputKind> kind;
  check(*module.context,
        [&] { return kind = outputKind(report.target, textOf(path), module.context.get()); });
  return *kind == OutputKind::Text       ? "text"
         : *kind == OutputKind::Compiled ? "compiled"
                                         : "artifact";
}

void saveArtifact(const Preparation &report, const Module &module, const nb::bytes &path) {
  checkWithoutGil(*module.context, [&, path = textOf(path)] {
    return writeFile(path, module.context.get(),
                     [&](raw_ostream &os) { return writePrepared(*module.op, report.target, os); });
  });
}

void copyCompiled(const Module &module, const nb::bytes &from, const nb::bytes &to) {
  checkWithoutGil(*module.context, [&, from = textOf(from), to = textOf(to)] {
    Buffer content = readFile(from, module.context.get());
    return !content ? failure() : writeFile(to, module.context.get(), [&](raw_ostream &os) {
      os << content->getBuffer();
      return success();
    });
  });
}

} // namespace

void bindPrepare(nb::module_ &core) {
  // Its texts lie in the context of the module that it came with.
  nb::class_<Preparation>(core, "Preparation")
      .def("describe", &Preparation::describe)
      .def("engine", [](const Preparation &report) { return validText(report.target.engine); })
      .def("named", namedIn)
      .def("left", leftIn)
      .def("output_kind", kindOfOutput)
      .def("save_artifact", saveArtifact);
  core.def("bind", withBoundArguments);
  core.def("prepare", prepareCopy);
  core.def("copy_file", copyCompiled);
}

} // namespace hlokit::python
