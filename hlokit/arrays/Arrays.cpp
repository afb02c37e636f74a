#include "hlokit/arrays/Arrays.h"

#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Files.h"
#include "hlokit/support/Text.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

using namespace mlir;

namespace hlokit {
namespace {

/// minizip counts bytes in 32 bits.
constexpr size_t kMostBytesAtOnce = 1 << 30;

/// Lets minizip seek in memory, since an archive may come from a pipe or go to one.
struct MemoryFile {
  StringRef content;
  std::string written = {};
  uint64_t position = 0;

  static MemoryFile &of(void *stream) { return *static_cast<MemoryFile *>(stream); }

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](void *self, const void *, int) { return self; };
    table.zclose_file = table.zerror_file = [](void *, void *) { return 0; };
    table.ztell64_file = [](void *, void *stream) -> ZPOS64_T { return of(stream).position; };
    table.zseek64_file = [](void *, void *stream, ZPOS64_T offset, int origin) {
      MemoryFile &file = of(stream);
      file.position = offset + (origin == ZLIB_FILEFUNC_SEEK_CUR   ? file.position
                                : origin == ZLIB_FILEFUNC_SEEK_END ? file.content.size()
                                                                   : 0);
      return file.position <= file.content.size() ? 0L : -1L;
    };
    table.zread_file = [](void *, void *stream, void *to, uLong size) -> uLong {
      StringRef bytes = of(stream).content.substr(of(stream).position, size);
      llvm::copy(bytes, static_cast<char *>(to));
      of(stream).position += bytes.size();
      return bytes.size();
    };
    table.zwrite_file = [](void *, void *stream, const void *from, uLong size) {
      MemoryFile &file = of(stream);
      file.written.replace(file.position, size, static_cast<const char *>(from), size);
      file.content = file.written;
      file.position += size;
      return size;
    };
    return table;
  }
};

void expectIntact(bool holds) {
  if (!holds)
    fail("the archive is damaged or cut short");
}

/// Keeps the key of the array that is being read in `current`.
std::vector<Array> readNpz(StringRef content, std::string &current) {
  MemoryFile file{content};
  zlib_filefunc64_def functions = file.functions();
  std::unique_ptr<void, decltype(&unzClose)> archive(unzOpen2_64("", &functions), unzClose);
  unz_global_info64 directory;
  expectIntact(archive && unzGetGlobalInfo64(archive.get(), &directory) == UNZ_OK);

  std::vector<Array> arrays;
  std::string name(UINT16_MAX + 1, 0);
  for (uint64_t index = 0; index < directory.number_entry; ++index) {
    unz_file_info64 entry;
    expectIntact((index == 0 || unzGoToNextFile(archive.get()) == UNZ_OK) &&
                 unzGetCurrentFileInfo64(archive.get(), &entry, name.data(), name.size(), nullptr,
                                         0, nullptr, 0) == UNZ_OK);
    StringRef key = name.c_str();
    key.consume_back(".npy");
    current = key;
    expectIntact(unzOpenCurrentFile(archive.get()) == UNZ_OK);
    arrays.push_back(readNpy(entry.uncompressed_size, [&](MutableArrayRef<char> to) {
      while (!to.empty()) {
        int count =
            unzReadCurrentFile(archive.get(), to.data(), std::min(to.size(), kMostBytesAtOnce));
        expectIntact(count > 0);
        to = to.drop_front(count);
      }
    }));
    // The checksum is only compared at the end of an entry.
    expectIntact(unzeof(archive.get()) == 1 && unzCloseCurrentFile(archive.get()) == UNZ_OK);
    arrays.back().name = std::exchange(current, "");
  }
  return arrays;
}

void writeNpz(ArrayRef<Tensor> tensors, raw_ostream &os) {
  auto expectWritten = [](int status) {
    if (status != ZIP_OK)
      fail("the archive cannot be made");
  };
  MemoryFile file;
  zlib_filefunc64_def functions = file.functions();
  auto close = [](zipFile archive) { return zipClose(archive, nullptr); };
  std::unique_ptr<void, decltype(close)> archive(
      zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions));
  // A fixed date makes equal results equal files.
  zip_fileinfo dated{};
  dated.tmz_date.tm_year = 1980;
  dated.tmz_date.tm_mday = 1;
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    std::string name = "arr_" + std::to_string(index) + ".npy";
    expectWritten(zipOpenNewFileInZip64(archive.get(), name.c_str(), &dated, nullptr, 0, nullptr, 0,
                                        nullptr, Z_NO_COMPRESSION, 0, /*zip64=*/1));
    writeNpy(tensor, [&](StringRef bytes) {
      for (; !bytes.empty(); bytes = bytes.substr(kMostBytesAtOnce))
        expectWritten(zipWriteInFileInZip(archive.get(), bytes.data(),
                                          std::min(bytes.size(), kMostBytesAtOnce)));
    });
    expectWritten(zipCloseFileInZip(archive.get()));
  }
  expectWritten(close(archive.release()));
  os << file.written;
}

} // namespace

FailureOr<std::vector<Array>> readArrays(llvm::MemoryBufferRef file, MLIRContext *context) {
  StringRef content = file.getBuffer();
  std::string key;
  try {
    if (content.starts_with("PK"))
      return readNpz(content, key);
    return std::vector{readNpy(content.size(), [&](MutableArrayRef<char> to) {
      llvm::copy(content.take_front(to.size()), to.begin());
      content = content.drop_front(to.size());
    })};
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
