#include "python/src/Module.h"

#include "hlokit/io/Program.h"

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

StringRef view(const nb::bytes &bytes) { return {bytes.c_str(), bytes.size()}; }

Module make(Context context, function_ref<OwningOpRef<ModuleOp>(MLIRContext *)> build) {
  Module module{std::move(context), nullptr};
  checkWithoutGil(*module.context, [&] {
    module.op = build(module.context.get());
    return success(bool(module.op));
  });
  return module;
}

Module load(const nb::bytes &path) {
  return make(makeContext(),
              [path = view(path)](MLIRContext *context) { return loadProgram(path, context); });
}

Module parse(const nb::bytes &program) {
  return make(makeContext(), [program = view(program)](MLIRContext *context) {
    return readProgram(llvm::MemoryBuffer::getMemBuffer(program, "<string>"), context);
  });
}

Module transform(const Module &module, const char *pipeline) {
  return make(module.context, [&](MLIRContext *) {
    OwningOpRef<ModuleOp> copy = module.op.get().clone();
    return succeeded(runPipeline(*copy, pipeline)) ? std::move(copy) : nullptr;
  });
}

nb::str text(const Module &module, bool locations, bool generic) {
  std::string text;
  {
    nb::gil_scoped_release released;
    llvm::raw_string_ostream os(text);
    printProgram(*module.op, os,
                 OpPrintingFlags().enableDebugInfo(locations).printGenericOpForm(generic));
  }
  return nb::str(text.data(), text.size());
}

} // namespace

void bindModule(nb::module_ &core) {
  nb::class_<Module>(core, "Module").def("transform", transform).def("text", text);
  core.def("load", load);
  core.def("parse", parse);
}

} // namespace hlokit::python
