#include "hlokit/composite/Callbacks.h"
#include "python/src/Values.h"
#include "python/src/Views.h"

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

StringRef utf8Of(nb::handle text) {
  Py_ssize_t size = 0;
  const char *bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes)
    throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

/// `hlokit._rewriting` has checked the value, and left only these kinds in it.
Attribute toAttribute(nb::handle value, mlir::Builder &builder) {
  if (nb::isinstance<nb::bool_>(value))
    return builder.getBoolAttr(nb::cast<bool>(value));
  if (nb::isinstance<nb::int_>(value))
    return builder.getI64IntegerAttr(nb::cast<int64_t>(value));
  if (nb::isinstance<nb::float_>(value))
    return builder.getF64FloatAttr(nb::cast<double>(value));
  if (nb::isinstance<nb::str>(value))
    return builder.getStringAttr(utf8Of(value));
  if (nb::isinstance<nb::list>(value)) {
    SmallVector<Attribute> items;
    for (nb::handle item : value)
      items.push_back(toAttribute(item, builder));
    return builder.getArrayAttr(items);
  }
  if (nb::isinstance<nb::dict>(value)) {
    SmallVector<NamedAttribute> entries;
    for (auto [key, entry] : nb::borrow<nb::dict>(value))
      entries.emplace_back(utf8Of(key), toAttribute(entry, builder));
    return builder.getDictionaryAttr(entries);
  }
  return toTensor(value, {}, "an attribute").toAttribute(builder.getContext());
}

/// Runs a rewrite whose callback may throw. The exception waits until MLIR's frames have returned.
class GuardedRewrite {
public:
  explicit GuardedRewrite(nb::pointer_and_handle<Module> module)
      : viewer(std::make_shared<Viewer>(module)) {}

  template <typename Answer>
  FailureOr<Answer> ask(nb::handle callback, Operation *op,
                        function_ref<Answer(nb::handle)> convert) noexcept {
    try {
      nb::object answer = callback(viewer->view(op));
      answers.append(answer);
      return answer.is_none() ? Answer() : convert(answer);
    } catch (...) {
      fault = std::current_exception();
      return failure();
    }
  }

  Module run(function_ref<OwningOpRef<ModuleOp>(ModuleOp)> rewrite) {
    const Context &context = viewer->module.context;
    OwningOpRef<ModuleOp> result;
    ConstantArena arena(context.get());
    check(*context, [&] {
      result = rewrite(*viewer->module.op);
      return success(result || fault);
    });
    if (fault)
      std::rethrow_exception(fault);
    return {context, std::move(result)};
  }

private:
  std::shared_ptr<Viewer> viewer;
  /// A module that is given must live until the result holds its constants.
  nb::list answers;
  std::exception_ptr fault;
};

Module wrapOps(nb::pointer_and_handle<Module> module, nb::handle choose) {
  GuardedRewrite rewrite(module);
  mlir::Builder builder(module.p->context.get());
  auto describe = [&](nb::handle answer) -> std::optional<CompositeInfo> {
    return CompositeInfo{utf8Of(answer[0]).str(),
                         cast<DictionaryAttr>(toAttribute(answer[1], builder)),
                         nb::cast<int32_t>(answer[2])};
  };
  return rewrite.run([&](ModuleOp op) {
    return wrapChosenOps(op, [&](Operation *asked) {
      return rewrite.ask<std::optional<CompositeInfo>>(choose, asked, describe);
    });
  });
}

Module replaceOps(nb::pointer_and_handle<Module> module, const nb::str &name, nb::handle provide) {
  GuardedRewrite rewrite(module);
  auto unwrap = [](nb::handle answer) { return *nb::cast<const Module &>(answer).op; };
  return rewrite.run([&, name = utf8Of(name)](ModuleOp op) {
    return replaceNamedOps(
        op, name, [&](Operation *asked) { return rewrite.ask<ModuleOp>(provide, asked, unwrap); });
  });
}

} // namespace

void bindRewriting(nb::module_ &core) {
  core.def("wrap", wrapOps);
  core.def("replace", replaceOps);
}

} // namespace hlokit::python
