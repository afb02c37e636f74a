#include "python/src/Values.h"

#include "hlokit/inspect/Describe.h"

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

bool isArrayOf(nb::handle value, ElementType type) {
  // These are kept for ever, and the GIL guards them.
  static nb::handle arrayClass, dtypes[elementTypeCount];
  nb::handle &dtype = dtypes[static_cast<int>(type)];
  if (!dtype.is_valid()) {
    arrayClass = nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
    dtype = helper("dtype_named")(toStr(numpyName(type))).release();
  }
  return value.type().is(arrayClass) && value.attr("dtype").is(dtype);
}

/// Nothing if the elements of the NumPy array are not aligned.
std::optional<Tensor> viewOf(nb::handle array, ElementType type) {
  std::shared_ptr<Py_buffer> buffer(new Py_buffer(), [](Py_buffer *held) {
    nb::gil_scoped_acquire gil;
    PyBuffer_Release(held);
    delete held;
  });
  // No format is asked for, since there is none for the types of ml_dtypes.
  if (PyObject_GetBuffer(array.ptr(), buffer.get(), PyBUF_STRIDES))
    throw nb::python_error();
  int64_t width = byteWidth(type);
  if (reinterpret_cast<uintptr_t>(buffer->buf) % (isComplex(type) ? width / 2 : width))
    return std::nullopt;
  Dims shape(buffer->shape, buffer->shape + buffer->ndim), strides;
  for (int64_t stride : ArrayRef(buffer->strides, buffer->ndim)) {
    if (stride % width)
      return std::nullopt;
    strides.push_back(stride / width);
  }
  return Tensor::borrow(type, shape, buffer->buf, buffer).strided(shape, strides);
}

/// JSON has no NaN, and holds null in its place.
nb::object withNans(nb::handle value) {
  if (value.is_none())
    return nb::float_(std::numeric_limits<double>::quiet_NaN());
  if (nb::isinstance<nb::list>(value))
    for (size_t i = 0; i < nb::len(value); ++i)
      value[i] = withNans(value[i]);
  if (nb::isinstance<nb::dict>(value))
    for (auto [key, item] : nb::borrow<nb::dict>(value))
      value[key] = withNans(item);
  return nb::borrow(value);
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
  return withNans(fromJson([&](json::OStream &json) { writeJson(attribute, json); }));
}

nb::object toArray(const Tensor &tensor, bool isWritable, const Context &context) {
  using Kept = std::pair<Context, Tensor>;
  nb::capsule owner(new Kept(context, tensor),
                    [](void *kept) noexcept { delete static_cast<Kept *>(kept); });
  size_t size = tensor.size() * byteWidth(tensor.type);
  nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>> bytes(tensor.bytes, {size}, owner);
  nb::list shape;
  for (int64_t extent : tensor.shape)
    shape.append(extent);
  return helper("from_bytes")(bytes, toStr(numpyName(tensor.type)), shape, isWritable);
}

Tensor toTensor(nb::handle value, Type expected, const Twine &what) {
  std::optional<ElementType> type = expected ? elementTypeOf(expected) : std::nullopt;
  // A model has hundreds of arguments, and nearly all need no help from Python code.
  if (type && isArrayOf(value, *type))
    if (std::optional<Tensor> tensor = viewOf(value, *type))
      return *tensor;

  nb::object array =
      helper("to_array")(value, toStr(type ? numpyName(*type) : ""), toStr(what.str()));
  nb::str name = array.attr("dtype").attr("name");
  type = findElementType(name.c_str());
  if (!type)
    throw Error(
        ("error: " + what + " has the type " + name.c_str() + ", which StableHLO lacks").str());
  std::optional<Tensor> tensor = viewOf(array, *type);
  return tensor ? *tensor : viewOf(array.attr("copy")(), *type).value();
}

} // namespace hlokit::python
