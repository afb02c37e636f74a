#pragma once

#include "hlokit/interpreter/Tensor.h"

namespace hlokit {

/// What the text of an `mhlo.sharding` says, such as `{devices=[2,1,2]<=[4]
/// last_tile_dim_replicate}`.
struct HloSharding {
  /// The number of pieces along each dimension of the tensor, and then of devices that share one.
  /// Empty if each device has all of it.
  Dims tiles;
  /// The devices, in row-major order of the tiles.
  std::vector<int64_t> devices;
};

/// Throws RunError.
HloSharding parseHloSharding(llvm::StringRef text);

} // namespace hlokit
