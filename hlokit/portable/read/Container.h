#pragma once

#include "hlokit/portable/read/Cursor.h"

namespace hlokit::portable {

struct Header {
  uint64_t version;
  StringRef producer;
  /// Everything after the header.
  StringRef sections;

  /// The release that an artifact was written for. Fails for other bytecode.
  FailureOr<Version> target() const;
};

/// Nothing unless `file` starts with a whole header of MLIR bytecode.
std::optional<Header> readHeader(StringRef file);

/// The tables of a file of MLIR bytecode, with their rows still encoded.
struct Container {
  struct OpName {
    StringRef dialect, name;
    bool wasRegistered;
  };
  /// An attribute or a type.
  struct Entry {
    StringRef dialect, bytes;
    bool isText;
  };
  struct Resource {
    StringRef dialect, key, bytes;
    /// Zero for a resource that is only declared.
    uint64_t alignment;
  };

  StringRef file;
  uint64_t version;
  std::vector<StringRef> strings, dialects, properties;
  std::vector<OpName> opNames;
  std::vector<Entry> attributes, types;
  std::vector<Resource> resources;
  StringRef ops;

  StringRef string(Cursor &in, uint64_t index) const {
    const StringRef *text = in.pick(strings, index, "string");
    return text ? *text : StringRef();
  }
};

/// The result is incomplete after a fault.
Container readContainer(StringRef file, const Header &header, Fault &fault);

} // namespace hlokit::portable
