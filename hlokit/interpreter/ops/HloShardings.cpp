#include "hlokit/interpreter/ops/HloShardings.h"

#include "hlokit/interpreter/ops/Tiling.h"
#include "hlokit/kernels/Offsets.h"
#include "hlokit/support/Text.h"

using namespace mlir;

namespace hlokit {
namespace {

class ShardingScanner {
public:
  explicit ShardingScanner(StringRef text) : text(text), rest(text) {}

  HloSharding scan() {
    expect("{");
    if (take("replicated") || take("manual") || take("maximal"))
      return {};
    expect("devices");
    expect("=");
    HloSharding sharding{shape(), {}};
    Dims devices = take("<=") ? transposedIota() : numbers();
    require(devices.size() == product(sharding.tiles) && isPermutation(devices));
    sharding.devices.assign(devices.begin(), devices.end());
    return sharding;
  }

private:
  /// `[2,3]T(1,0)` counts to 6 in the shape [2, 3], and transposes that to 0,3,1,4,2,5.
  Dims transposedIota() {
    Dims sizes = shape(), strides = rowMajorStrides(sizes);
    if (take("T")) {
      expect("(");
      Dims permutation = numbers(), oldSizes = sizes, oldStrides = strides;
      require(permutation.size() == sizes.size() && isPermutation(permutation));
      for (auto [to, from] : llvm::enumerate(permutation))
        std::tie(sizes[to], strides[to]) = std::pair(oldSizes[from], oldStrides[from]);
    }
    Dims devices(product(sizes));
    for (auto [index, device] : llvm::enumerate(devices))
      device = offsetAt(sizes, strides, index);
    return devices;
  }

  Dims shape() {
    expect("[");
    Dims sizes = numbers();
    expect("]");
    int64_t count = 1;
    for (int64_t size : sizes)
      checkDeviceCount(count *= size);
    return sizes;
  }

  Dims numbers() {
    Dims found;
    do {
      uint32_t number = 0;
      rest = rest.ltrim();
      require(!rest.consumeInteger(10, number));
      found.push_back(number);
    } while (take(","));
    return found;
  }

  static bool isPermutation(Dims numbers) {
    llvm::sort(numbers);
    return llvm::equal(numbers, llvm::seq<int64_t>(numbers.size()));
  }

  bool take(StringRef word) { return (rest = rest.ltrim()).consume_front(word); }
  void expect(StringRef word) { require(take(word)); }
  void require(bool holds) const {
    if (!holds)
      fail("needs an mhlo.sharding such as {devices=[2,1]0,1} or {replicated}, but has " +
           printable(text, 80));
  }

  StringRef text, rest;
};

} // namespace

HloSharding parseHloSharding(StringRef text) { return ShardingScanner(text).scan(); }

} // namespace hlokit
