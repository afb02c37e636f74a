#include "hlokit/support/Limits.h"

#include "hlokit/support/NewerTypes.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace hlokit {
namespace {

constexpr auto kIsWordCharacter = [] {
  std::array<bool, 256> table{};
  for (unsigned char c : std::string_view("0123456789_$.abcdefghijklmnopqrstuvwxyz"
                                          "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    table[c] = true;
  return table;
}();

/// Knows just enough of MLIR's syntax to follow brackets and aliases. It accepts much that is
/// invalid, which the parser then reports.
class Scanner {
public:
  Scanner(llvm::MemoryBufferRef buffer, MLIRContext *context)
      : buffer(buffer), context(context), next(buffer.getBufferStart()),
        end(buffer.getBufferEnd()) {}

  LogicalResult scan() {
    while (next != end && !refused) {
      token = next;
      scanToken(*next++);
    }
    return failure(refused);
  }

private:
  struct Level {
    char bracket;
    int depth;
    bool isAffine;
  };
  /// What an alias amounts to when it is spelled out.
  struct Alias {
    int depth = 0;
    uint64_t size = 0;
  };

  void scanToken(char first) {
    switch (first) {
    case ' ':
    case '\t':
    case '\r':
    case '\n':
      return;
    case '/':
      if (rest().starts_with("/"))
        next += rest().take_until([](char c) { return c == '\n' || c == '\r'; }).size();
      return;
    case '(':
    case '[':
    case '{':
    case '<':
      open(first);
      break;
    case '>':
      // It may also be a comparison in an integer set.
      if (levels.back().bracket == '<')
        levels.pop_back();
      break;
    case ')':
    case ']':
    case '}':
      while (levels.back().bracket == '<')
        levels.pop_back();
      if (!isAtTop())
        levels.pop_back();
      break;
    case '-':
      if (rest().starts_with(">")) {
        ++next;
        awaitsValue = true;
        return;
      }
      [[fallthrough]];
    case '+':
    case '*':
      noteAffineOperator();
      return;
    case ':':
    case '=':
      awaitsValue = true;
      return;
    case '"':
      startValue();
      skipString();
      break;
    case '#':
    case '!':
      scanAlias();
      break;
    case '%':
    case '@':
    case '^':
      startValue();
      skipName();
      break;
    default:
      if (kIsWordCharacter[static_cast<unsigned char>(first)])
        scanWord();
    }
    awaitsValue = false;
    if (defining)
      grow(next - token);
  }

  void open(char bracket) {
    Level outer = levels.back();
    // `({` opens one region, and `loc(` belongs to the location inside it.
    bool isFree = (bracket == '{' && outer.bracket == '(') || (bracket == '(' && word == "loc");
    bool isAffine = outer.isAffine || word == "affine_map" || word == "affine_set";
    levels.push_back({bracket, outer.depth + !isFree, isAffine});
    word = {};
    reach(levels.back().depth);
  }

  /// The parser recurses at each operator of an affine expression, up to its closing bracket.
  void noteAffineOperator() {
    if (levels.back().isAffine)
      open('<');
  }

  void scanWord() {
    while (next != end && kIsWordCharacter[static_cast<unsigned char>(*next)])
      ++next;
    // In a shape, the type is the end of a word such as `2x3xf32`.
    if (StringRef(token, next - token).ends_with(kMissingFloat))
      return void(refuse() << kMissingFloatRefusal);
    if (llvm::isDigit(*token))
      return;
    startValue();
    word = {token, size_t(next - token)};
    if (word == "mod" || word == "floordiv" || word == "ceildiv")
      noteAffineOperator();
  }

  void scanAlias() {
    skipName();
    StringRef name(token, next - token);
    startValue();
    if (isAtTop() && !awaitsValue && rest().ltrim().starts_with("=")) {
      defining = &aliases[name];
    } else if (auto found = aliases.find(name); found != aliases.end()) {
      reach(levels.back().depth + found->second.depth);
      if (defining)
        grow(found->second.size);
    }
  }

  /// An alias's definition ends where something starts that no `=`, `:` or `->` asks for.
  void startValue() {
    if (isAtTop() && !awaitsValue)
      defining = nullptr;
  }

  void skipName() {
    while (next != end && (kIsWordCharacter[static_cast<unsigned char>(*next)] ||
                           (*next == '-' && !rest().starts_with("->"))))
      ++next;
  }

  void skipString() {
    for (bool isEscaped = true; isEscaped && next != end;) {
      StringRef inside = rest().take_front(rest().find('"'));
      isEscaped = (inside.size() - inside.rtrim('\\').size()) % 2;
      next = std::min(inside.end() + 1, end);
    }
  }

  void reach(int depth) {
    if (defining)
      defining->depth = std::max(defining->depth, depth);
    if (depth > kMostNesting)
      refuse() << kNestingRefusal << kMostNesting;
  }

  void grow(uint64_t size) {
    defining->size += size;
    if (defining->size > buffer.getBufferSize() + kMostExpansion && !refused)
      refuse() << "this alias expands past the limit, which is the file's size plus "
               << kMostExpansion << " characters";
  }

  InFlightDiagnostic refuse() {
    refused = true;
    StringRef before(buffer.getBufferStart(), token - buffer.getBufferStart());
    return emitError(FileLineColLoc::get(context, buffer.getBufferIdentifier(),
                                         before.count('\n') + 1,
                                         before.size() - before.rfind('\n')));
  }

  StringRef rest() const { return {next, size_t(end - next)}; }
  bool isAtTop() const { return levels.size() == 1; }

  llvm::MemoryBufferRef buffer;
  MLIRContext *context;
  const char *token = nullptr, *next, *end;
  /// The last word, unless a bracket has opened since.
  StringRef word;
  SmallVector<Level> levels = {{0, 0, false}};
  llvm::StringMap<Alias> aliases;
  Alias *defining = nullptr;
  bool awaitsValue = false;
  bool refused = false;
};

} // namespace

LogicalResult checkText(llvm::MemoryBufferRef text, MLIRContext *context) {
  return Scanner(text, context).scan();
}

} // namespace hlokit
