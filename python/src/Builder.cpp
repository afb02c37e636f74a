#include "hlokit/rewrite/Assembler.h"
#include "python/src/Module.h"

#include <map>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
/// A tensor type with the bytes of its elements.
using Elements = std::pair<std::string, Bytes>;
using Attributes = std::map<std::string, std::variant<std::string, Elements>>;
using Handles = Assembler::Handles;
using TypeNames = Assembler::TypeNames;

std::string spelling(Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

/// An Assembler whose failures are exceptions.
class Builder {
public:
  void setLocation(const std::string &name, const std::string &file, unsigned line) {
    assembler.setLocation(name, file, line);
  }

  Handles beginRegion(const TypeNames &argumentTypes) {
    FailureOr<Handles> arguments;
    check(*context, [&] { return arguments = assembler.beginRegion(argumentTypes); });
    return *arguments;
  }

  size_t endRegion() {
    FailureOr<size_t> region;
    check(*context, [&] { return region = assembler.endRegion(); });
    return *region;
  }

  void nameValue(size_t value, const std::string &name) {
    check(*context, [&] { return assembler.nameValue(value, name); });
  }

  Handles create(const std::string &name, const Handles &operands, const Attributes &attributes,
                 const std::optional<TypeNames> &types, const Handles &bodies) {
    FailureOr<Handles> results;
    check(*context, [&]() -> LogicalResult {
      SmallVector<NamedAttribute> converted;
      for (const auto &[key, value] : attributes) {
        Attribute attribute = std::visit([&](const auto &form) { return convert(form); }, value);
        if (!attribute)
          return failure();
        converted.emplace_back(key, attribute);
      }
      return results = assembler.create(name, operands, converted, types, bodies);
    });
    return *results;
  }

  std::string typeOf(size_t value) { return spelling(find(value).getType()); }

  /// The sizes, with None for a dynamic one, and the element type.
  std::pair<std::vector<std::optional<int64_t>>, std::string> shapeOf(size_t value) {
    auto type = dyn_cast<RankedTensorType>(find(value).getType());
    if (!type)
      throw Error("a result must be a ranked tensor, not " + typeOf(value));
    std::vector<std::optional<int64_t>> sizes;
    for (int64_t size : type.getShape())
      sizes.push_back(ShapedType::isDynamic(size) ? std::nullopt : std::optional(size));
    return {sizes, spelling(type.getElementType())};
  }

  Module finish() {
    OwningOpRef<ModuleOp> op;
    check(*context, [&] { return success(bool(op = assembler.finish())); });
    return {context, std::move(op)};
  }

private:
  Value find(size_t handle) {
    Value value;
    check(*context, [&] { return success(bool(value = assembler.valueOf(handle))); });
    return value;
  }

  Attribute convert(const std::string &text) { return assembler.parse(text); }

  Attribute convert(const Elements &elements) {
    const auto &[type, bytes] = elements;
    return assembler.elements(type, {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
  }

  Context context = makeContext();
  Assembler assembler{context.get()};
};

} // namespace

void bindBuilder(nb::module_ &core) {
  nb::class_<Builder>(core, "Builder")
      .def(nb::init<>())
      .def("set_location", &Builder::setLocation)
      .def("begin_region", &Builder::beginRegion)
      .def("name_value", &Builder::nameValue)
      .def("end_region", &Builder::endRegion)
      .def("create", &Builder::create, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("type_of", &Builder::typeOf)
      .def("shape_of", &Builder::shapeOf)
      .def("finish", &Builder::finish);
}

} // namespace hlokit::python
