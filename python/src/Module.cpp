#include "python/src/Module.h"

#include "hlokit/inspect/CompositeTree.h"
#include "hlokit/inspect/Describe.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/io/Program.h"
#include "hlokit/io/Serialization.h"
#include "hlokit/ir/ExportedCall.h"
#include "hlokit/ir/Guards.h"
#include "hlokit/support/MappedFile.h"
#include "hlokit/support/Text.h"
#include "hlokit/transforms/Entry.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "python/src/Values.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

StringRef view(const nb::bytes &bytes) { return {bytes.c_str(), bytes.size()}; }

Module make(Context context, function_ref<OwningOpRef<ModuleOp>(MLIRContext *)> build) {
  OwningOpRef<ModuleOp> op;
  checkWithoutGil(*context, [&] {
    op = build(context.get());
    return success(bool(op));
  });
  return {context, std::move(op)};
}

Module read(function_ref<OwningOpRef<ModuleOp>(MLIRContext *)> readInto) {
  return make(makeContext(), [&](MLIRContext *context) {
    // No other thread can have this context yet, and reading is faster without its locks.
    context->disableMultithreading();
    OwningOpRef<ModuleOp> module = readInto(context);
    context->enableMultithreading();
    return module;
  });
}

Module load(const nb::bytes &path, const char *function) {
  return read([&, path = view(path)](MLIRContext *context) {
    return loadProgram(path, context, function);
  });
}

Module parse(const nb::bytes &program) {
  Keeper keeper(program.inc_ref().ptr(), [](PyObject *held) {
    nb::gil_scoped_acquire gil;
    Py_DECREF(held);
  });
  Buffer buffer = shareBuffer(view(program), "<string>", std::move(keeper));
  return read([&](MLIRContext *context) { return readProgram(std::move(buffer), context); });
}

Module transform(const Module &module, const char *pipeline) {
  return changedCopy(module, [&](ModuleOp copy) { return runPipeline(copy, pipeline); });
}

nb::str text(const Module &module, bool locations, bool generic) {
  std::string text;
  checkWithoutGil(*module.context, [&] {
    llvm::raw_string_ostream os(text);
    printProgram(*module.op, os,
                 OpPrintingFlags().enableDebugInfo(locations).printGenericOpForm(generic));
    return success();
  });
  return nb::str(text.data(), text.size());
}

/// Fills an `io.BytesIO`, whose `getvalue` makes no copy. Writing needs no GIL.
class BytesStream final : public raw_ostream {
public:
  nb::object take() {
    flush();
    if (fault)
      std::rethrow_exception(fault);
    return file.attr("getvalue")();
  }
  ~BytesStream() override { flush(); }

private:
  void write_impl(const char *data, size_t size) override {
    position += size;
    passOver({data, size}, [&](StringRef piece) {
      nb::gil_scoped_acquire held;
      try {
        file.attr("write")(nb::steal(
            PyMemoryView_FromMemory(const_cast<char *>(piece.data()), piece.size(), PyBUF_READ)));
      } catch (...) {
        fault = std::current_exception();
      }
      return !fault;
    });
  }
  uint64_t current_pos() const override { return position; }
  size_t preferred_buffer_size() const override { return 1 << 20; }

  nb::object file = nb::module_::import_("io").attr("BytesIO")();
  std::exception_ptr fault;
  uint64_t position = 0;
};

nb::object serializeModule(const Module &module, const char *target, bool locations) {
  BytesStream os;
  checkWithoutGil(*module.context, [&] {
    return serialize(*module.op, target, os, {.stripLocations = !locations});
  });
  return os.take();
}

/// Unlike an artifact, this holds every program just as it is.
nb::object bytecode(const Module &module) {
  BytesStream os;
  checkWithoutGil(*module.context, [&] { return writeBytecodeToFile(*module.op, os); });
  return os.take();
}

void save(const Module &module, const nb::bytes &path, bool isArtifact, const char *target,
          bool locations) {
  checkWithoutGil(*module.context, [&, path = view(path)] {
    return writeFile(path, module.context.get(), [&](raw_ostream &os) {
      if (isArtifact)
        return serialize(*module.op, target, os, {.stripLocations = !locations});
      printProgram(*module.op, os, OpPrintingFlags().enableDebugInfo(locations));
      return success();
    });
  });
}

nb::list toList(const CompositeTree &tree, nb::handle makeNode) {
  nb::list list;
  for (const CompositeNode &node : tree) {
    stablehlo::CompositeOp op = node.op;
    list.append(makeNode(
        validText(op.getName()).c_str(), op.getVersion(), toPython(op.getCompositeAttributes()),
        validText(op.getDecomposition()).c_str(), toList(node.children, makeNode)));
  }
  return list;
}

nb::list composites(const Module &module, nb::handle makeNode) {
  FailureOr<CompositeTree> tree;
  checkWithoutGil(*module.context, [&] { return tree = compositeTree(*module.op); });
  return toList(*tree, makeNode);
}

nb::object signature(const Module &module) {
  FailureOr<func::FuncOp> entry;
  check(*module.context, [&] { return entry = findEntryFunction(*module.op); });
  return fromJson([&](llvm::json::OStream &json) { writeSignature(*entry, json); });
}

nb::object attributes(const Module &module) {
  return toPython(module.op.get()->getAttrDictionary());
}

bool isRandom(const Module &module) {
  return module.op.get()
      .walk([](stablehlo::RngOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

Module withMain(const Module &module) { return changedCopy(module, makeEntryMain); }

Module withShapes(const Module &module, const std::vector<std::vector<int64_t>> &shapes) {
  return changedCopy(module, [&](ModuleOp copy) { return fixInputShapes(copy, shapes); });
}

Module onPlatform(const Module &module, const char *platform) {
  return changedCopy(module, [&](ModuleOp copy) { return bindHiddenArguments(copy, platform); });
}

nb::object exportedCall(const Module &module) {
  auto main = module.op.get().lookupSymbol<func::FuncOp>("main");
  std::optional<ExportedCall> call = main ? ExportedCall::of(main) : std::nullopt;
  if (!call)
    return nb::none();
  return nb::make_tuple(call->inputCount, std::vector(call->kept.begin(), call->kept.end()));
}

nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>> mapWritable(int file, const nb::bytes &name) {
  using Content = std::shared_ptr<MutableArrayRef<char>>;
  llvm::ErrorOr<Content> content = [&, name = view(name)] {
    nb::gil_scoped_release released;
    return mapFileWritable(file, name);
  }();
  if (!content)
    throw Error(content.getError().message());
  nb::capsule owner(new Content(*content),
                    [](void *kept) noexcept { delete static_cast<Content *>(kept); });
  return {(*content)->data(), {(*content)->size()}, owner};
}

nb::object versionOf(const nb::bytes &program) {
  FailureOr<Version> version = storedVersion(view(program));
  if (failed(version))
    return nb::none();
  return nb::str(version->toString().c_str());
}

} // namespace

Module::Module(Context context, OwningOpRef<ModuleOp> op)
    : context(std::move(context)), op(std::move(op)), constants(keepersOf(*this->op)) {}

/// MLIR would walk all ops once for each level that holds them. Last first, one pass does.
Module::~Module() {
  if (!op)
    return;
  for (func::FuncOp function : op->getOps<func::FuncOp>())
    while (function.getBody().hasOneBlock() && !function.front().empty())
      function.front().back().erase();
}

Module changedCopy(const Module &module, function_ref<LogicalResult(ModuleOp)> change) {
  ConstantArena arena(module.context.get());
  return make(module.context, [&](MLIRContext *) {
    OwningOpRef<ModuleOp> copy = module.op.get().clone();
    return succeeded(change(*copy)) ? std::move(copy) : nullptr;
  });
}

void bindModule(nb::module_ &core) {
  nb::class_<Module>(core, "Module")
      .def("transform", transform)
      .def("text", text)
      .def("serialize", serializeModule)
      .def("bytecode", bytecode)
      .def("save", save)
      .def("composites", composites)
      .def("signature", signature)
      .def("attributes", attributes)
      .def("has_guards", [](const Module &module) { return holdsGuards(*module.op); })
      .def("is_random", isRandom)
      .def("exported_call", exportedCall)
      .def("on_platform", onPlatform)
      .def("with_shapes", withShapes)
      .def("with_main", withMain);
  core.attr("STABLEHLO_VERSION") = Version::getCurrentVersion().toString().c_str();
  core.attr("LEAST_MAPPED_FILE") = kLeastSharedFile;
  core.def("stored_version", versionOf);
  core.def("load", load);
  core.def("map_file", mapWritable);
  core.def("parse", parse);
}

} // namespace hlokit::python
