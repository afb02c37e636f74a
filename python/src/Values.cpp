#include "python/src/Values.h"

#include "hlokit/io/Describe.h"
#include "python/src/Module.h"

#include <nanobind/ndarray.h>

using namespace mlir;
namespace nb = nanobind;
namespace json = llvm::json;

namespace hlokit::python {
namespace {

nb::str toStr(StringRef text) { return nb::str(text.data(), text.size()); }
nb::object helper(const char *name) { return nb::module_::import_("hlokit._arrays").attr(name); }

std::optional<ElementType> findElementType(StringRef name) {
  for (int i = 0; i < elementTypeCount; ++i)
    if (numpyName(static_cast<ElementType>(i)) == name)
      return static_cast<ElementType>(i);
  return std::nullopt;
}

} // namespace

nb::object fromJson(function_ref<void(json::OStream &)> write) {
  std::string text;
  llvm::raw_string_ostream os(text);
  json::OStream json(os);
  write(json);
  return nb::module_::import_("json").attr("loads")(toStr(text));
}

nb::object toPython(Attribute attribute) {
  return fromJson([&](json::OStream &json) { writeJson(attribute, json); });
}

nb::object toArray(const Tensor &tensor, bool isWritable) {
  nb::capsule owner(new Tensor(tensor),
                    [](void *kept) noexcept { delete static_cast<Tensor *>(kept); });
  size_t size = tensor.size() * byteWidth(tensor.type);
  nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>> bytes(tensor.bytes, {size}, owner);
  nb::list shape;
  for (int64_t extent : tensor.shape)
    shape.append(extent);
  return helper("from_bytes")(bytes, toStr(numpyName(tensor.type)), shape, isWritable);
}

Tensor toTensor(nb::handle value, Type expected, const Twine &what) {
  std::optional<ElementType> type = expected ? elementTypeOf(expected) : std::nullopt;
  nb::object array =
      helper("to_array")(value, toStr(type ? numpyName(*type) : ""), toStr(what.str()));
  nb::str name = array.attr("dtype").attr("name");
  if (!(type = findElementType(name.c_str())))
    throw Error(
        ("error: " + what + " has the type " + name.c_str() + ", which StableHLO lacks").str());

  // The buffer protocol knows nothing of ml_dtypes.
  if (byteWidth(*type) <= 2)
    array = array.attr("view")(byteWidth(*type) == 1 ? "u1" : "u2");
  auto kept = std::make_shared<nb::ndarray<nb::ro>>(nb::cast<nb::ndarray<nb::ro>>(array));
  ArrayRef<int64_t> shape(kept->shape_ptr(), kept->ndim()),
      strides(kept->stride_ptr(), kept->ndim());
  return Tensor::borrow(*type, shape, kept->data(), kept).strided(shape, strides);
}

} // namespace hlokit::python
