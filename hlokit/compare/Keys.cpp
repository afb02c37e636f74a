#include "hlokit/compare/Keys.h"

#include "hlokit/support/Text.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace hlokit {
namespace {

constexpr StringRef kSeries[] = {"arr_", "arg", "arg_", "in", "in_", "input", "input_", ""};

/// Such as "in" and 2 for "in2".
struct NumberedKey {
  explicit NumberedKey(StringRef key) : series(key.rtrim("0123456789")) {
    if (size_t value; !key.substr(series.size()).getAsInteger(10, value))
      number = value;
  }

  StringRef series;
  std::optional<size_t> number;
};

bool areOneSeries(ArrayRef<Array> arrays) {
  return llvm::all_of(arrays, [&](const Array &array) {
    NumberedKey key(array.name);
    return key.number && key.series == NumberedKey(arrays.front().name).series;
  });
}

size_t numberOf(const Array &array) { return NumberedKey(array.name).number.value_or(0); }

std::string quotedKey(StringRef key) { return "'" + printable(key) + "'"; }

class KeyMatcher {
public:
  KeyMatcher(std::vector<Array> &arrays, ArrayRef<std::string> names)
      : arrays(arrays), names(names) {
    for (const Array &array : arrays)
      if (!array.name.empty() && !byKey.try_emplace(array.name, &array).second)
        fail("two arrays have the key " + quotedKey(array.name));
    for (auto [index, name] : llvm::enumerate(names))
      if (!name.empty())
        positions[name].push_back(index);
  }

  bool pickAll() {
    auto nameOf = [&](size_t index) { return isNamed(index) ? names[index] : ""; };
    if (pick(nameOf))
      return true;
    for (StringRef series : kSeries) {
      auto numbered = [&](size_t index) { return (series + Twine(index)).str(); };
      // One more of the same series means that the archive was made for another program.
      if (byKey.contains(numbered(0)) && byKey.contains(numbered(names.size())))
        continue;
      auto nameOrNumber = [&](size_t index) {
        return byKey.contains(nameOf(index)) ? nameOf(index) : numbered(index);
      };
      if (pick(nameOrNumber) || (arrays.size() == names.size() &&
                                 pick([&](size_t index) { return numbered(index + 1); })))
        return true;
    }
    return false;
  }

  void expectOrderToHold() const {
    for (auto [index, array] : llvm::enumerate(arrays))
      if (!mayStandAt(array.name, index))
        fail(describeUnmatched() + ", and the order cannot decide, since the key " +
             quotedKey(array.name) + " is not in the place of its argument");
    auto descent = std::ranges::is_sorted_until(arrays, {}, numberOf);
    if (areOneSeries(arrays) && descent != arrays.end())
      fail("the keys are not the arguments' names, and " + quotedKey(descent[-1].name) +
           " comes before " + quotedKey(descent->name) + "; use arr_0, arr_1 and so on");
  }

private:
  bool isNamed(size_t index) const { return positions.lookup(names[index]).size() == 1; }

  bool mayStandAt(StringRef key, size_t index) const {
    if (auto named = positions.find(key); named != positions.end())
      return llvm::is_contained(named->second, index);
    NumberedKey numbered(key);
    return !numbered.number || !llvm::is_contained(kSeries, numbered.series) ||
           numbered.number >= names.size() || numbered.number == index;
  }

  bool pick(function_ref<std::string(size_t)> keyOf) {
    std::vector<Array> picked;
    for (size_t index : llvm::seq(names.size())) {
      const Array *array = byKey.lookup(keyOf(index));
      if (!array || (positions.contains(array->name) && !mayStandAt(array->name, index)))
        return false;
      picked.push_back(*array);
    }
    arrays = std::move(picked);
    return true;
  }

  std::string describeUnmatched() const {
    for (auto [index, name] : llvm::enumerate(names)) {
      auto hasNumber = [&](StringRef series) {
        return byKey.contains((series + Twine(index)).str());
      };
      if (!byKey.contains(name) && llvm::none_of(kSeries, hasNumber))
        return "no key matches argument " + std::to_string(index) +
               (name.empty() ? "" : " (" + quotedKey(name) + ")");
    }
    return "the keys follow no one rule";
  }

  std::vector<Array> &arrays;
  ArrayRef<std::string> names;
  llvm::StringMap<const Array *> byKey;
  llvm::StringMap<SmallVector<size_t, 1>> positions;
};

} // namespace

void orderByKeys(std::vector<Array> &arrays, ArrayRef<std::string> names) {
  KeyMatcher matcher(arrays, names);
  if (!matcher.pickAll() && arrays.size() == names.size())
    matcher.expectOrderToHold();
}

void resolveNumberedKeys(std::vector<Array> &arrays, ArrayRef<std::string> names) {
  if (areOneSeries(arrays))
    std::ranges::sort(arrays, {}, numberOf);
  for (Array &array : arrays)
    if (!llvm::is_contained(names, array.name))
      array.name.clear();
}

} // namespace hlokit
