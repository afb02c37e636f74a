#include "hlokit/portable/Exported.h"

#include "hlokit/ir/ExportedCall.h"
#include "hlokit/portable/Serialization.h"
#include "hlokit/support/Diagnostics.h"

#include <flatbuffers/flatbuffers.h>

using namespace mlir;

namespace hlokit {
namespace {

/// The slots of the root table that we read. A file's version number does not say which it has.
enum class ExportedSlot : flatbuffers::voffset_t {
  InputTypes = 3,
  Platforms = 9,
  Artifact = 13,
  KeptInputs = 15,
  /// Later releases list each distinct type once, and give each input a number instead.
  InputTypeNumbers = 22,
};

/// The root table. Each part is verified before it is read.
class ExportedTable {
public:
  explicit ExportedTable(StringRef file)
      : verifier(file.bytes_begin(),
                 std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)) {
    if (flatbuffers::uoffset_t start = verifier.VerifyOffset(0))
      root = reinterpret_cast<const flatbuffers::Table *>(file.data() + start);
    isIntact = root && root->VerifyTableStart(verifier);
  }

  bool has(ExportedSlot slot) const { return isIntact && root->CheckField(offsetOf(slot)); }

  /// Null if the slot is absent or damaged.
  template <typename T>
  const flatbuffers::Vector<T> *list(ExportedSlot slot) {
    isIntact = isIntact && root->VerifyOffset(verifier, offsetOf(slot));
    const auto *items =
        isIntact ? root->GetPointer<const flatbuffers::Vector<T> *>(offsetOf(slot)) : nullptr;
    isIntact = isIntact && verifier.VerifyVector(items);
    return isIntact ? items : nullptr;
  }

  StringRef artifact() {
    const auto *bytes = list<char>(ExportedSlot::Artifact);
    return bytes ? StringRef(bytes->data(), bytes->size()) : StringRef();
  }

  ExportedCall call() {
    ExportedCall call;
    for (ExportedSlot slot : {ExportedSlot::InputTypes, ExportedSlot::InputTypeNumbers})
      if (const auto *inputs = list<uint32_t>(slot))
        call.inputCount = std::max<int64_t>(call.inputCount, inputs->size());
    if (const auto *kept = list<uint16_t>(ExportedSlot::KeptInputs))
      call.kept.assign(kept->begin(), kept->end());
    const auto *names = list<flatbuffers::Offset<flatbuffers::String>>(ExportedSlot::Platforms);
    isIntact = isIntact && verifier.VerifyVectorOfStrings(names);
    if (isIntact && names)
      for (const flatbuffers::String *name : *names)
        call.platforms.emplace_back(name->c_str(), name->size());
    return call;
  }

  /// Whether all that was read so far is sound.
  bool isIntact = false;

private:
  static flatbuffers::voffset_t offsetOf(ExportedSlot slot) {
    return flatbuffers::FieldIndexToOffset(flatbuffers::voffset_t(slot));
  }

  flatbuffers::Verifier verifier;
  const flatbuffers::Table *root = nullptr;
};

} // namespace

bool isExported(StringRef bytes) {
  // The file has no signature, but starts with a small offset, which no text does.
  return bytes.size() >= 8 && bytes.substr(2, 2) == StringRef("\0\0", 2) &&
         ExportedTable(bytes).has(ExportedSlot::Artifact);
}

StringRef artifactOfExported(StringRef bytes) { return ExportedTable(bytes).artifact(); }

OwningOpRef<ModuleOp> readExported(StringRef bytes, MLIRContext *context, StringRef fileName) {
  auto damaged = [&](StringRef what) {
    emitFileError(context, fileName) << "this saved jax.export.Exported is damaged: " << what;
    return nullptr;
  };
  ExportedTable table(bytes);
  StringRef artifact = table.artifact();
  ExportedCall call = table.call();
  if (!table.isIntact)
    return damaged("it is cut short, or an offset in it is wrong");
  if (!isArtifact(artifact))
    return damaged("it holds no portable artifact");
  OwningOpRef<ModuleOp> module = readArtifact(artifact, context, fileName);
  if (!module)
    return nullptr;
  auto main = module->lookupSymbol<func::FuncOp>("main");
  if (!main || !call.fits(main))
    return damaged("its program has no @main that takes the inputs and platforms that it lists");
  call.record(main);
  return module;
}

} // namespace hlokit
