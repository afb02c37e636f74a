#include "python/src/Views.h"

#include "hlokit/inspect/OpFacts.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/support/Text.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Support/DebugStringHelper.h"
#include "python/src/Values.h"

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

struct OpView {
  std::shared_ptr<Viewer> viewer;
  Operation *op;
};

struct ValueView {
  std::shared_ptr<Viewer> viewer;
  Value value;
};

nb::str strOf(StringRef text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

nb::tuple viewsOf(const std::shared_ptr<Viewer> &viewer, ValueRange values) {
  nb::list views;
  for (Value value : values)
    views.append(ValueView{viewer, value});
  return nb::tuple(views);
}

nb::list allOps(nb::pointer_and_handle<Module> module) {
  SmallVector<Operation *> ops;
  module.p->op.get()->walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
    return WalkResult::skip();
  });
  auto viewer = std::make_shared<Viewer>(module);
  nb::list views;
  for (Operation *op : ops)
    views.append(viewer->view(op));
  return views;
}

/// A constant's `value` is an array, since as lists or text it could be gigabytes.
nb::object attributesOfView(const OpView &view) {
  NamedAttrList attributes(plainAttributes(view.op));
  auto value = view.op->hasTrait<OpTrait::ConstantLike>()
                   ? dyn_cast_if_present<ElementsAttr>(attributes.get("value"))
                   : nullptr;
  bool isArray = value && elementTypeOf(value.getShapedType());
  if (isArray)
    attributes.erase("value");
  nb::object result = toPython(attributes.getDictionary(view.op->getContext()));
  if (isArray)
    try {
      Tensor tensor = Tensor::fromAttribute(value);
      const Context &context = view.viewer->module.context;
      // A splat is not spread out in memory.
      bool isSplat = value.isSplat() && tensor.size() > 0;
      nb::object array =
          toArray(isSplat ? tensor.strided({}, {}).dense() : tensor.dense(), false, context);
      nb::list shape;
      for (int64_t size : tensor.shape)
        shape.append(size);
      result["value"] = nb::module_::import_("numpy").attr("broadcast_to")(array, shape);
    } catch (const RunError &) {
      result["value"] = nb::none(); // Its data was left out of the file.
    }
  return result;
}

nb::object shapeOf(const ValueView &view) {
  auto tensor = dyn_cast<RankedTensorType>(view.value.getType());
  if (!tensor)
    return nb::none();
  nb::list sizes;
  for (int64_t size : tensor.getShape())
    sizes.append(ShapedType::isDynamic(size) ? nb::none() : nb::object(nb::int_(size)));
  return nb::tuple(sizes);
}

nb::object dtypeOf(const ValueView &view) {
  Type type = view.value.getType();
  std::optional<ElementType> element = isa<TensorType>(type) ? elementTypeOf(type) : std::nullopt;
  return element ? nb::object(strOf(numpyName(*element))) : nb::none();
}

nb::list usersOf(const ValueView &view) {
  SmallVector<Operation *> users(view.value.getUsers());
  llvm::sort(users, [&](Operation *a, Operation *b) {
    return view.viewer->positionOf(a) < view.viewer->positionOf(b);
  });
  nb::list views;
  for (Operation *user : llvm::make_range(users.begin(), llvm::unique(users)))
    views.append(view.viewer->view(user));
  return views;
}

std::string titleOf(Operation *op) {
  auto composite = dyn_cast<stablehlo::CompositeOp>(op);
  StringRef name = op->getName().getStringRef();
  return composite ? (name + " \"" + composite.getName() + "\"").str() : name.str();
}

nb::str describeOp(const OpView &view) {
  Operation *op = view.op;
  auto type = FunctionType::get(op->getContext(), op->getOperandTypes(), op->getResultTypes());
  std::string origin = originOf(op);
  return strOf("<Op " + titleOf(op) + " : " + printable(debugString(type)) +
               (origin.empty() ? "" : ", from " + origin) + ">");
}

nb::str describeValue(const ValueView &view) {
  std::string source;
  if (auto result = dyn_cast<OpResult>(view.value)) {
    source =
        llvm::formatv("result {0} of {1}", result.getResultNumber(), titleOf(result.getOwner()));
  } else {
    Operation *parent = cast<BlockArgument>(view.value).getOwner()->getParentOp();
    auto function = dyn_cast<func::FuncOp>(parent);
    source = llvm::formatv("argument {0} of {1}", cast<BlockArgument>(view.value).getArgNumber(),
                           function ? ("@" + function.getName()).str() : titleOf(parent));
  }
  return strOf("<Value " + printable(debugString(view.value.getType())) + ", " + source + ">");
}

} // namespace

nb::object Viewer::view(Operation *op) { return nb::cast(OpView{shared_from_this(), op}); }

size_t Viewer::positionOf(Operation *op) {
  if (positions.empty())
    module.op.get()->walk<WalkOrder::PreOrder>(
        [&](Operation *each) { positions.try_emplace(each, positions.size()); });
  return positions.at(op);
}

void bindViews(nb::module_ &core) {
  nb::class_<OpView>(core, "Op", "A read-only view of an op, which keeps its module alive.")
      .def_prop_ro("name", [](const OpView &v) { return strOf(v.op->getName().getStringRef()); })
      .def_prop_ro("attributes", attributesOfView)
      .def_prop_ro("location", [](const OpView &v) { return strOf(originOf(v.op)); })
      .def_prop_ro("operands",
                   [](const OpView &v) { return viewsOf(v.viewer, v.op->getOperands()); })
      .def_prop_ro("results", [](const OpView &v) { return viewsOf(v.viewer, v.op->getResults()); })
      .def_prop_ro("function",
                   [](const OpView &v) {
                     auto function = v.op->getParentOfType<func::FuncOp>();
                     return strOf(function ? function.getName() : "");
                   })
      .def("__repr__", describeOp)
      .def(
          "__eq__", [](const OpView &a, const OpView &b) { return a.op == b.op; },
          nb::is_operator())
      .def("__hash__",
           [](const OpView &v) { return DenseMapInfo<Operation *>::getHashValue(v.op); })
      .attr("__module__") = "hlokit";

  nb::class_<ValueView>(core, "Value", "A read-only view of a result or an argument.")
      .def_prop_ro("type", [](const ValueView &v) { return strOf(debugString(v.value.getType())); })
      .def_prop_ro("shape", shapeOf)
      .def_prop_ro("dtype", dtypeOf)
      .def_prop_ro("users", usersOf)
      .def_prop_ro("owner",
                   [](const ValueView &v) {
                     Operation *owner = v.value.getDefiningOp();
                     return owner ? v.viewer->view(owner) : nb::none();
                   })
      .def("__repr__", describeValue)
      .def(
          "__eq__", [](const ValueView &a, const ValueView &b) { return a.value == b.value; },
          nb::is_operator())
      .def("__hash__",
           [](const ValueView &v) { return DenseMapInfo<Value>::getHashValue(v.value); })
      .attr("__module__") = "hlokit";

  core.def("ops", allOps);
}

} // namespace hlokit::python
