#include "hlokit/support/Files.h"

#include "hlokit/support/Diagnostics.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <filesystem>

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace hlokit {
namespace {

bool handlesSignals = false;

/// The file that `path` leads to, which need not exist yet. Nothing if it names a descriptor, as
/// /dev/stdout does: whoever opened that file would not see a replacement.
std::optional<std::filesystem::path> followLinks(std::filesystem::path path) {
  std::error_code error;
  while (std::filesystem::is_symlink(path, error)) {
    std::filesystem::path folder =
        std::filesystem::canonical(std::filesystem::absolute(path, error).parent_path(), error);
    if (folder.string().starts_with("/proc/"))
      return std::nullopt;
    path = folder / std::filesystem::read_symlink(path, error);
  }
  return path;
}

class Output {
public:
  std::error_code open(StringRef path) {
    if (path == "-")
      return openDirectly(path);
    fs::file_status old;
    std::error_code error = fs::status(path, old);
    bool exists = !error;
    if (error && error != std::errc::no_such_file_or_directory)
      return error;
    std::optional<std::filesystem::path> file = followLinks(path.str());
    if (!file || (exists && !fs::is_regular_file(old)))
      return openDirectly(path);
    if (exists && !fs::can_write(path))
      return std::make_error_code(std::errc::permission_denied);

    target = file->string();
    // The name is made here because createUniqueFile would also replace each % in the folder's.
    SmallString<32> name;
    fs::createUniquePath(".hlokit-%%%%%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
    std::string sibling = file->replace_filename(name.c_str()).string();
    int descriptor;
    error = fs::openFileForWrite(sibling, descriptor, fs::CD_CreateNew);
    if (error)
      return error;
    temporary = sibling;
    if (handlesSignals)
      llvm::sys::RemoveFileOnSignal(temporary);
    os.emplace(descriptor, /*shouldClose=*/true);
    // Some file systems have no permissions, which is no reason to refuse them.
    if (exists)
      std::ignore = fs::setPermissions(descriptor, old.permissions());
    return {};
  }

  raw_ostream &stream() { return *os; }

  std::error_code commit() {
    os->flush();
    if (!temporary.empty())
      os->close();
    if (os->has_error() || temporary.empty())
      return os->error();
    return fs::rename(temporary, target);
  }

  ~Output() {
    // A stream that ends with an error aborts the process.
    if (os) {
      os->flush();
      os->clear_error();
    }
    if (!temporary.empty()) {
      std::ignore = fs::remove(temporary);
      llvm::sys::DontRemoveFileOnSignal(temporary);
    }
  }

private:
  std::error_code openDirectly(StringRef path) {
    std::error_code error;
    os.emplace(path, error, fs::CD_OpenAlways, fs::FA_Write, fs::OF_Append);
    return error;
  }

  std::optional<llvm::raw_fd_ostream> os;
  std::string target, temporary;
};

} // namespace

std::unique_ptr<llvm::WritableMemoryBuffer> copyBuffer(StringRef content, StringRef name) {
  auto copy =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(content.size(), name, llvm::Align(4096));
  if (!copy)
    throw std::bad_alloc();
  llvm::copy(content, copy->getBufferStart());
  return copy;
}

Buffer withoutByteOrderMark(Buffer text) {
  StringRef content = text->getBuffer(), name = text->getBufferIdentifier();
  std::string converted;
  if (ArrayRef<char> bytes(content.data(), content.size());
      llvm::hasUTF16ByteOrderMark(bytes) && llvm::convertUTF16ToUTF8String(bytes, converted))
    return copyBuffer(converted, name);
  if (content.consume_front("\xEF\xBB\xBF"))
    return copyBuffer(content, name);
  return text;
}

Buffer readFile(StringRef path, MLIRContext *context) {
  llvm::ErrorOr<Buffer> buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (buffer)
    return std::move(*buffer);
  emitFileError(context, path) << "cannot read this file: " << buffer.getError().message();
  return nullptr;
}

LogicalResult writeFile(StringRef path, MLIRContext *context,
                        function_ref<LogicalResult(raw_ostream &)> write) {
  Output output;
  std::error_code error = output.open(path);
  if (!error) {
    if (failed(write(output.stream())))
      return failure();
    error = output.commit();
  }
  if (error)
    return emitFileError(context, path == "-" ? "<stdout>" : path)
           << "cannot write this file: " << error.message();
  return success();
}

void removeUnfinishedFilesOnSignal() { handlesSignals = true; }

} // namespace hlokit
