#include "hlokit/portable/read/Container.h"

#include "mlir/Bytecode/Encoding.h"
#include "mlir/IR/AsmState.h"

namespace hlokit::portable {
namespace {

namespace Section = bytecode::Section;

class ContainerReader {
public:
  ContainerReader(Container &container, Fault &fault) : container(container), fault(fault) {}

  void read(Cursor in) {
    while (in.hasMore()) {
      auto [id, bytes] = in.section(container.file);
      if (auto *section = in.pick(sections, id, "kind of section");
          section && std::exchange(*section, bytes))
        fault.damage() << "section " << unsigned(id) << " appears twice";
    }
    readStrings(open(Section::kString));
    readDialects(open(Section::kDialect));
    readEntries(open(Section::kAttrTypeOffset), open(Section::kAttrType));
    if (container.version >= bytecode::kNativePropertiesEncoding)
      readProperties(open(Section::kProperties));
    if (sections[Section::kResourceOffset] || sections[Section::kResource])
      readResources(open(Section::kResourceOffset), open(Section::kResource));
    container.ops = open(Section::kIR).remainder();
  }

private:
  Cursor open(Section::ID id) {
    if (!sections[id])
      fault.damage() << "section " << unsigned(id) << " is missing, as if it was cut short";
    return {sections[id].value_or(""), fault};
  }

  void readStrings(Cursor in) {
    // The sizes come last to first, and count a terminating null.
    std::vector<uint64_t> sizes(in.count());
    for (uint64_t &size : llvm::reverse(sizes))
      size = in.varint();
    for (uint64_t size : sizes) {
      StringRef text = in.bytes(size);
      if (!text.consume_back(StringRef("\0", 1)))
        return void(fault.damage() << "a string lacks its end");
      container.strings.push_back(text);
    }
    in.expectEnd("the strings");
  }

  /// A string, with a flag from bytecode version `since` on.
  std::pair<StringRef, bool> flaggedString(Cursor &in, uint64_t since) {
    auto [index, flag] = container.version >= since ? in.flagged() : std::pair(in.varint(), false);
    return {container.string(in, index), flag};
  }

  /// Rows come in runs, each of which starts with a dialect and a count.
  void readRun(Cursor &in, function_ref<void(StringRef dialect)> readRow) {
    const StringRef *dialect = in.pick(container.dialects, in.varint(), "dialect");
    for (size_t rows = in.count(); rows-- && in.ok();)
      readRow(*dialect);
  }

  void readDialects(Cursor in) {
    for (size_t count = in.count(); count-- && in.ok();) {
      auto [name, hasVersion] = flaggedString(in, bytecode::kDialectVersioning);
      container.dialects.push_back(name);
      if (hasVersion)
        in.section(container.file);
    }
    if (container.version >= bytecode::kElideUnknownBlockArgLocation)
      container.opNames.reserve(in.count());
    while (in.hasMore()) {
      readRun(in, [&](StringRef dialect) {
        auto [name, wasRegistered] = flaggedString(in, bytecode::kNativePropertiesEncoding);
        container.opNames.push_back({dialect, name, wasRegistered});
      });
    }
  }

  void readEntries(Cursor sizes, Cursor data) {
    size_t attributeCount = sizes.count(), typeCount = sizes.count();
    for (auto [table, count] : {std::pair(&container.attributes, attributeCount),
                                std::pair(&container.types, typeCount)}) {
      while (table->size() < count && sizes.ok()) {
        readRun(sizes, [&](StringRef dialect) {
          auto [size, isBinary] = sizes.flagged();
          table->push_back({dialect, data.bytes(size), !isBinary});
        });
      }
    }
    sizes.expectEnd("the list of attributes and types");
    data.expectEnd("the attributes and types");
  }

  void readProperties(Cursor in) {
    if (!in.hasMore())
      return;
    for (size_t count = in.count(); count-- && in.ok();)
      container.properties.push_back(in.blob());
    in.expectEnd("the properties");
  }

  void readResources(Cursor index, Cursor data) {
    auto readResource = [&](StringRef dialect) {
      Container::Resource resource{dialect, container.string(index, index.varint()), {}, 0};
      Cursor value(data.bytes(index.varint()), fault);
      if (AsmResourceEntryKind(index.byte()) == AsmResourceEntryKind::Blob && value.hasMore()) {
        resource.alignment = value.varint();
        uint64_t size = value.varint();
        value.align(resource.alignment, container.file);
        resource.bytes = value.bytes(size);
      }
      return resource;
    };
    // Resources outside a dialect, such as a crash reproducer's pipeline, are not of the program.
    for (size_t groups = index.count(); groups-- && index.ok();) {
      StringRef owner = container.string(index, index.varint());
      for (size_t count = index.count(); count-- && index.ok();)
        readResource(owner);
    }
    while (index.hasMore())
      readRun(index, [&](StringRef owner) { container.resources.push_back(readResource(owner)); });
  }

  Container &container;
  Fault &fault;
  std::array<std::optional<StringRef>, Section::kNumSections> sections;
};

} // namespace

FailureOr<Version> Header::target() const {
  if (!producer.starts_with(kProducerPrefix))
    return failure();
  return Version::fromString(producer.drop_front(kProducerPrefix.size()));
}

std::optional<Header> readHeader(StringRef file) {
  // Every version below 128 is a varint of one byte.
  if (!file.consume_front(kMagic) || file.empty() || !(file[0] & 1))
    return std::nullopt;
  size_t end = file.find('\0');
  if (end == StringRef::npos)
    return std::nullopt;
  return Header{uint64_t(uint8_t(file[0]) >> 1), file.slice(1, end), file.drop_front(end + 1)};
}

Container readContainer(StringRef file, const Header &header, Fault &fault) {
  Container container;
  container.file = file;
  container.version = header.version;
  if (header.version > bytecode::kVersion)
    fault.damage() << "its bytecode version is " << header.version << ", and the last known one is "
                   << unsigned(bytecode::kVersion);
  else
    ContainerReader(container, fault).read({header.sections, fault});
  return container;
}

} // namespace hlokit::portable
