#pragma once

#include "hlokit/interpreter/Tensor.h"

// NumPy's format for one array. Faults are thrown as RunError.

namespace hlokit {

struct Array {
  /// Its key, if it comes from an archive.
  std::string name;
  Tensor tensor;
  /// NumPy stores the types of ml_dtypes as bare bytes. The tensor then holds unsigned integers.
  bool isUntyped = false;
};

constexpr llvm::StringRef kNpyMagic = "\x93NUMPY";

/// Reads an array from a source that holds `size` bytes, and is never asked for more. If all of
/// them also lie at `lasting` for as long as the array is used, it points there where it can.
Array readNpy(uint64_t size, llvm::function_ref<void(llvm::MutableArrayRef<char>)> read,
              const char *lasting = nullptr);

/// A type that NumPy lacks is written as the next wider one that it has, which loses nothing.
void writeNpy(const Tensor &tensor, llvm::function_ref<void(llvm::StringRef)> write);

/// The narrowest of NumPy's own types that holds every value of `type`.
ElementType numpyStorage(ElementType type);

} // namespace hlokit
