#include "hlokit/portable/ExportFolder.h"

#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace mlir;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

namespace hlokit {
namespace {

constexpr StringRef kManifest = "functions/hlokit-files.json";
constexpr StringRef kCommitted = ".hlokit-saved";

bool isFolder(StringRef path) { return path != "-" && fs::is_directory(path); }

bool isPlainName(StringRef name) {
  return !llvm::is_contained({"", ".", ".."}, name) &&
         name.find_first_of(StringRef("/\\\0", 3)) == StringRef::npos;
}

class ExportFolder {
public:
  ExportFolder(StringRef root, MLIRContext *context) : root(root), context(context) {}

  /// A save that was killed may have left the file on its way in.
  std::string find(const Twine &file) const {
    std::string waiting = (root + "/" + kCommitted + "/" + file).str();
    return fs::exists(waiting) ? waiting : (root.rtrim('/') + "/" + file).str();
  }

  /// The file of the entry that ends in `suffix`.
  FailureOr<std::string> entryFile(StringRef function, StringRef suffix) const {
    FailureOr<std::vector<std::string>> names = entries();
    if (failed(names))
      return failure();
    if (names->empty())
      return emitFileError(context, root)
             << "this folder is not a saved program: it has no functions/*.meta";
    StringRef name = !function.empty()    ? function
                     : names->size() == 1 ? StringRef(names->front())
                                          : "forward";
    if (!llvm::is_contained(*names, name))
      return emitFileError(context, root)
             << "there is no function '" << printable(name) << "'; choose one of "
             << printable(llvm::join(*names, ", ")) << " with --function";
    return find("functions/" + name + suffix);
  }

  /// The list under `key` of the JSON object in `file`.
  FailureOr<json::Array> readList(StringRef file, StringRef key) const {
    Buffer text = readFile(file, context);
    if (!text)
      return failure();
    text = withoutByteOrderMark(std::move(text));
    llvm::Expected<json::Value> value = json::parse(text->getBuffer());
    if (!value)
      return emitFileError(context, file) << "this is not JSON: " << toString(value.takeError());
    json::Object *object = value->getAsObject();
    json::Array *list = object ? object->getArray(key) : nullptr;
    if (!list)
      return emitFileError(context, file) << "it has no list of " << key;
    return std::move(*list);
  }

  FailureOr<std::vector<std::string>> entries() const {
    std::vector<std::string> names;
    auto add = [&](StringRef name) {
      if (name.consume_back(".meta") && isPlainName(name) && !name.starts_with("."))
        names.push_back(name.str());
    };
    if (std::string manifest = find(kManifest); fs::exists(manifest)) {
      FailureOr<json::Array> files = readList(manifest, "files");
      if (failed(files))
        return failure();
      for (const json::Value &file : *files)
        if (StringRef name = file.getAsString().value_or(""); name.consume_front("functions/"))
          add(name);
      return names;
    }
    std::error_code error;
    for (fs::directory_iterator file(root + "/functions", error), end; file != end && !error;
         file.increment(error))
      add(llvm::sys::path::filename(file->path()));
    llvm::sort(names);
    return names;
  }

private:
  StringRef root;
  MLIRContext *context;
};

/// Where in the folder an entry of `input_locations` lies: "" for nowhere, and nothing if damaged.
std::optional<std::string> fileOfLocation(const json::Value &location) {
  const json::Object *fields = location.getAsObject();
  if (!fields)
    return std::nullopt;
  StringRef kind = fields->getString("type_").value_or("");
  if (StringRef name = fields->getString("name").value_or(""); kind == "parameter")
    return isPlainName(name) ? std::optional(("data/" + name).str()) : std::nullopt;
  if (int64_t position = fields->getInteger("position").value_or(-1); kind == "constant")
    return position >= 0 ? std::optional("constants/" + std::to_string(position)) : std::nullopt;
  return kind == "input_arg" ? std::optional<std::string>("") : std::nullopt;
}

} // namespace

Buffer readProgramFile(StringRef path, MLIRContext *context, StringRef function) {
  if (isFolder(path)) {
    FailureOr<std::string> file = ExportFolder(path, context).entryFile(function, ".bytecode");
    return succeeded(file) ? readFile(*file, context) : nullptr;
  }
  Buffer file = readFile(path, context);
  if (!file || function.empty())
    return file;
  emitFileError(context, path) << "only an export folder has functions to choose from";
  return nullptr;
}

FailureOr<std::vector<std::string>> suppliedArguments(StringRef path, MLIRContext *context,
                                                      StringRef function) {
  std::vector<std::string> files;
  if (!isFolder(path))
    return files;
  ExportFolder folder(path, context);
  FailureOr<std::string> meta = folder.entryFile(function, ".meta");
  if (failed(meta))
    return failure();
  FailureOr<json::Array> locations = folder.readList(*meta, "input_locations");
  if (failed(locations))
    return failure();
  for (const json::Value &location : *locations) {
    std::optional<std::string> file = fileOfLocation(location);
    if (!file)
      return emitFileError(context, *meta)
             << "the location of argument " << files.size() << " is no weight, constant or input";
    files.push_back(file->empty() ? "" : folder.find(*file));
    if (!file->empty() && !fs::exists(files.back()))
      return emitFileError(context, path)
             << printable(*file) << " is missing; was the program saved without its weights?";
  }
  return files;
}

FailureOr<std::vector<std::string>> fixedArguments(StringRef path, MLIRContext *context,
                                                   StringRef function) {
  FailureOr<std::vector<std::string>> files = suppliedArguments(path, context, function);
  if (failed(files) || files->empty())
    return files;
  ExportFolder folder(path, context);
  for (const std::string &entry : folder.entries().value_or(std::vector<std::string>())) {
    std::string extras = folder.find("functions/" + entry + ".hlokit.json");
    if (!fs::exists(extras))
      continue;
    FailureOr<json::Array> updated = folder.readList(extras, "mutations");
    if (failed(updated))
      return failure();
    for (const json::Value &location : *updated)
      llvm::replace(*files, folder.find(fileOfLocation(location).value_or("")), std::string());
  }
  return files;
}

} // namespace hlokit
