#include "hlokit/arrays/Npy.h"

#include "hlokit/ir/Extents.h"
#include "hlokit/support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

namespace hlokit {
namespace {

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr size_t kMostDimensions = 64;

/// Such as "f4", for one of NumPy's own types.
std::string codeOf(ElementType type) {
  char kind = isSigned(type)     ? 'i'
              : isUnsigned(type) ? 'u'
              : isFloat(type)    ? 'f'
              : isComplex(type)  ? 'c'
                                 : 'b';
  return kind + std::to_string(byteWidth(type));
}

struct Header {
  ElementType type = ElementType::Bool;
  bool isUntyped = false, isSwapped = false, isColumnMajor = false;
  Dims shape;

  bool isReadyToUse() const { return !isSwapped && !isColumnMajor && type != ElementType::Bool; }
};

/// Reads a Python literal such as `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : whole(text), rest(text) {}

  Header parse() {
    llvm::SmallDenseSet<StringRef> keys;
    expect(consume("{"));
    while (!consume("}")) {
      StringRef key = parseString();
      expect(keys.insert(key).second && consume(":"));
      if (key == "descr")
        parseType();
      else if (key == "shape")
        parseShape();
      else
        expect(key == "fortran_order" &&
               ((header.isColumnMajor = consume("True")) || consume("False")));
      consume(",");
    }
    expect(keys.size() == 3);
    return header;
  }

private:
  void parseType() {
    if (consume("["))
      fail("it holds records, but only arrays of numbers or booleans can be read");
    StringRef description = parseString(), code = description.ltrim("<>|=");
    header.isSwapped = description.starts_with(kNativeOrder == '<' ? ">" : "<");
    if (code.starts_with("O"))
      fail("it holds pickled Python objects, which are never loaded");
    header.isUntyped = code == "V1" || code == "f1" || code == "V2";
    std::string wanted = header.isUntyped ? std::string{'u', code.back()} : code.str();
    for (int i = 0; i < elementTypeCount; ++i) {
      header.type = static_cast<ElementType>(i);
      if (numpyStorage(header.type) == header.type && codeOf(header.type) == wanted)
        return;
    }
    fail("its type '" + printable(description) + "' is none that StableHLO has");
  }

  void parseShape() {
    expect(consume("("));
    while (!consume(")")) {
      int64_t size;
      expect(!rest.consumeInteger(10, size) && size >= 0 && header.shape.size() < kMostDimensions);
      header.shape.push_back(size);
      consume("L"); // as Python 2 wrote long integers
      consume(",");
    }
  }

  StringRef parseString() {
    char quote = consume("'") ? '\'' : '"';
    expect(quote == '\'' || consume("\""));
    StringRef text;
    std::tie(text, rest) = rest.split(quote);
    return text;
  }

  bool consume(StringRef token) { return (rest = rest.ltrim()).consume_front(token); }

  void expect(bool holds) const {
    if (!holds)
      fail("its header is damaged: " + printable(whole.trim()));
  }

  StringRef whole, rest;
  Header header;
};

} // namespace

ElementType numpyStorage(ElementType type) {
  if (isInteger(type) && bitWidth(type) < 8)
    return isSigned(type) ? ElementType::I8 : ElementType::U8;
  return isFloat(type) && type < ElementType::F16 ? ElementType::F32 : type;
}

Array readNpy(uint64_t size, function_ref<void(MutableArrayRef<char>)> read, const char *lasting) {
  const uint64_t wholeSize = size;
  auto claim = [&](uint64_t count) {
    if (count > size)
      fail("it is cut short: " + Twine(count) + " more bytes are needed, but " + Twine(size) +
           " are left");
    size -= count;
  };
  auto take = [&](uint64_t count) {
    claim(count);
    std::string text(count, 0);
    read({text.data(), text.size()});
    return text;
  };
  if (size < kNpyMagic.size() || take(kNpyMagic.size()) != kNpyMagic)
    fail("it is not in NumPy's .npy format");
  int version = take(2)[0];
  if (version < 1 || version > 3)
    fail("version " + Twine(version) + " of the .npy format is unknown");
  uint32_t length = llvm::support::endian::read32le(
      (version == 1 ? take(2) + std::string(2, 0) : take(4)).data());
  if (length > UINT16_MAX)
    fail("its header of " + Twine(length) + " bytes is too long for an array of numbers");
  Header header = HeaderParser(take(length)).parse();

  Dims factors = header.shape;
  factors.push_back(byteWidth(header.type));
  uint64_t byteCount = stablehlo::checkedProduct(factors).value_or(INT64_MAX);
  const char *elements = lasting ? lasting + (wholeSize - size) : nullptr;
  claim(byteCount);
  if (elements && header.isReadyToUse() &&
      llvm::isAddrAligned(llvm::Align(byteWidth(header.type)), elements))
    return {"", Tensor::borrow(header.type, header.shape, elements), header.isUntyped};
  if (header.isColumnMajor)
    std::ranges::reverse(header.shape);
  Tensor tensor = Tensor::allocate(header.type, header.shape);
  MutableArrayRef<char> bytes(tensor.data<char>(), byteCount);
  read(bytes);

  if (header.type == ElementType::Bool)
    std::ranges::replace_if(bytes, std::identity(), 1);
  size_t width = byteWidth(header.type) / (isComplex(header.type) ? 2 : 1);
  for (size_t at = 0; header.isSwapped && at < bytes.size(); at += width)
    std::reverse(&bytes[at], &bytes[at] + width);
  if (header.isColumnMajor)
    tensor = tensor.transposed(llvm::to_vector(llvm::reverse(llvm::seq(tensor.rank())))).dense();
  return {"", tensor, header.isUntyped};
}

void writeNpy(const Tensor &tensor, function_ref<void(StringRef)> write) {
  if (tensor.rank() > kMostDimensions)
    fail("NumPy cannot hold an array of " + Twine(tensor.rank()) + " dimensions");
  Tensor stored = tensor.as(numpyStorage(tensor.type));
  std::string header = "{'descr': '" + (kNativeOrder + codeOf(stored.type)) +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t size : stored.shape)
    header += std::to_string(size) + ",";
  header += ")}";

  char versionAndLength[4] = {1, 0};
  size_t lead = kNpyMagic.size() + sizeof versionAndLength;
  header.resize(llvm::alignTo(lead + header.size() + 1, 64) - lead, ' ');
  header.back() = '\n';
  llvm::support::endian::write16le(versionAndLength + 2, header.size());
  write(kNpyMagic.str() + std::string(versionAndLength, sizeof versionAndLength) + header);
  write({stored.data<char>(), size_t(stored.size() * byteWidth(stored.type))});
}

} // namespace hlokit
