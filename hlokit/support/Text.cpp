#include "hlokit/support/Text.h"

#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
namespace json = llvm::json;

namespace hlokit {

std::string validText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

std::string printable(StringRef text, size_t most) {
  std::string line = validText(text.take_front(most));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  // U+FFFE and U+FFFF are valid UTF-8, but XML forbids them. They become U+FFFD.
  for (size_t at = 0; (at = line.find("\xEF\xBF", at)) != std::string::npos; at += 3)
    if (line[at + 2] == '\xBE' || line[at + 2] == '\xBF')
      line[at + 2] = '\xBD';
  return text.size() > most ? line + "..." : line;
}

std::string shortType(Type type) {
  std::string text = debugString(type);
  StringRef inside = text;
  if (inside.consume_front("tensor<"))
    inside = inside.drop_back();
  return printable(inside, 60);
}

} // namespace hlokit
