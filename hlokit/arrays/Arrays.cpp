#include "hlokit/arrays/Arrays.h"

#include "hlokit/support/Constants.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Files.h"
#include "hlokit/support/Progress.h"
#include "hlokit/support/Text.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Path.h"

#include <archive.h>
#include <archive_entry.h>
#include <clocale>

using namespace mlir;

namespace hlokit {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

constexpr size_t kPiece = 1 << 20;

void expectIntact(bool holds) {
  if (!holds)
    fail("the archive is damaged or cut short");
}

/// Keeps the key of the array that is being read in `current`.
std::vector<Array> readNpz(StringRef content, std::string &current) {
  // libarchive does not recognize an archive that is only the record of its end.
  if (content.starts_with("PK\5\6"))
    return {};
  // libarchive gives names in the encoding of the thread's locale.
  static locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  llvm::scope_exit restore([previous = uselocale(utf8)] { uselocale(previous); });

  Archive zip(archive_read_new(), archive_free);
  archive_read_support_format_zip_seekable(zip.get());
  expectIntact(archive_read_open_memory(zip.get(), content.data(), content.size()) == ARCHIVE_OK);

  std::shared_ptr<SharedBytes> owner = SharedBytes::ownerOf(content);
  std::vector<Array> arrays;
  archive_entry *entry;
  for (int status; (status = archive_read_next_header(zip.get(), &entry)) != ARCHIVE_EOF;) {
    expectIntact(status == ARCHIVE_OK && archive_entry_pathname(entry));
    StringRef key = archive_entry_pathname(entry);
    key.consume_back(".npy");
    current = key;
    if (archive_entry_is_encrypted(entry))
      fail("it is encrypted");
    arrays.push_back(readNpy(archive_entry_size(entry), [&](MutableArrayRef<char> to) {
      while (!to.empty()) {
        la_ssize_t count = archive_read_data(zip.get(), to.data(), std::min(to.size(), kPiece));
        expectIntact(count > 0);
        if (owner)
          owner->noteRead(count);
        Progress::report(count);
        to = to.drop_front(count);
      }
    }));
    // The checksum is only compared at the end of an entry.
    char extra;
    expectIntact(archive_read_data(zip.get(), &extra, 1) == 0);
    arrays.back().name = std::exchange(current, "");
  }
  return arrays;
}

void writeNpz(ArrayRef<Tensor> tensors, raw_ostream &os) {
  auto expectWritten = [](bool holds) {
    if (!holds)
      fail("the archive cannot be made");
  };
  auto append = [](archive *, void *stream, const void *bytes, size_t size) -> la_ssize_t {
    static_cast<raw_ostream *>(stream)->write(static_cast<const char *>(bytes), size);
    return size;
  };
  Archive zip(archive_write_new(), archive_free);
  archive_write_set_format_zip(zip.get());
  archive_write_zip_set_compression_store(zip.get());
  archive_write_set_bytes_per_block(zip.get(), 0);
  expectWritten(archive_write_open(zip.get(), &os, nullptr, append, nullptr) == ARCHIVE_OK);
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    // It has no date, so that equal results are equal files.
    std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                        archive_entry_free);
    archive_entry_set_pathname(entry.get(), ("arr_" + std::to_string(index) + ".npy").c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    expectWritten(archive_write_header(zip.get(), entry.get()) == ARCHIVE_OK);
    writeNpy(tensor, [&](StringRef bytes) {
      // libarchive's checksum counts bytes in 32 bits.
      for (StringRef part; !(part = bytes.take_front(1 << 30)).empty();
           bytes = bytes.substr(part.size()))
        expectWritten(archive_write_data(zip.get(), part.data(), part.size()) == part.size());
    });
  }
  expectWritten(archive_write_close(zip.get()) == ARCHIVE_OK);
}

} // namespace

FailureOr<std::vector<Array>> readArrays(llvm::MemoryBufferRef file, MLIRContext *context) {
  StringRef content = file.getBuffer();
  std::string key;
  Progress progress("Reading " + llvm::sys::path::filename(file.getBufferIdentifier()),
                    content.size());
  try {
    if (content.starts_with("PK"))
      return readNpz(content, key);
    auto read = [&](MutableArrayRef<char> to) {
      copyInPassing(content.take_front(to.size()), to.data());
      content = content.drop_front(to.size());
    };
    return std::vector{readNpy(content.size(), read,
                               shareWithContext(content, context) ? content.data() : nullptr)};
  } catch (const RunError &error) {
    return emitFileError(context, file.getBufferIdentifier())
           << "cannot read " << (key.empty() ? "this file" : "array '" + printable(key) + "'")
           << ": " << Twine(error.what());
  }
}

LogicalResult saveArrays(ArrayRef<Tensor> tensors, StringRef path, MLIRContext *context) {
  bool isNpy = path.ends_with_insensitive(".npy");
  if (isNpy && tensors.size() != 1)
    return emitFileError(context, path)
           << "a .npy file holds one array, but there are " << tensors.size() << "; use .npz";
  return writeFile(path, context, [&](raw_ostream &os) -> LogicalResult {
    try {
      if (isNpy)
        writeNpy(tensors.front(), [&](StringRef bytes) { os << bytes; });
      else
        writeNpz(tensors, os);
      return success();
    } catch (const RunError &error) {
      return emitFileError(context, path) << "cannot write this file: " << Twine(error.what());
    }
  });
}

} // namespace hlokit
