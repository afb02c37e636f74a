#include "hlokit/support/Constants.h"

#include "hlokit/support/Elements.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/Operation.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/xxhash.h"

#include <deque>
#include <mutex>
#include <set>
#include <sys/mman.h>

using namespace mlir;

namespace hlokit {
namespace {

/// Laid out as MLIR's own storage of a DenseIntOrFPElementsAttr, which has no public header and no
/// way to refer to outside data. It never enters the context's tables.
struct OutsideStorage : AttributeStorage {
  OutsideStorage(ShapedType type, ArrayRef<char> data) : type(type), data(data) {
    initializeAbstractAttribute(
        AbstractAttribute::lookup(DenseIntOrFPElementsAttr::getTypeID(), type.getContext()));
  }

  ShapedType type;
  bool isSplat = false;
  ArrayRef<char> data;
};
static_assert(LLVM_VERSION_MAJOR == 22,
              "compare OutsideStorage with mlir/lib/IR/AttributeDetail.h");

thread_local ConstantArena *newestArena = nullptr;

StringRef asText(ArrayRef<char> bytes) { return {bytes.data(), bytes.size()}; }

/// Whether all elements are the same, which seldom takes more than the first two to see.
bool repeatsFirst(StringRef bytes, size_t width) {
  return passOver(bytes.drop_front(width), [&](StringRef piece) {
    return piece == StringRef(piece.data() - width, piece.size());
  });
}

Keeper alignedCopy(StringRef bytes) {
  constexpr size_t kHugePage = 2 << 20;
  bool isHuge = bytes.size() >= 2 * kHugePage;
  auto alignment = std::align_val_t(isHuge ? kHugePage : 64);
  std::shared_ptr<void> copy(operator new(bytes.size(), alignment),
                             [=](void *memory) { operator delete(memory, alignment); });
  if (isHuge)
    madvise(copy.get(), llvm::alignDown(bytes.size(), kHugePage), MADV_HUGEPAGE);
  copyInPassing(bytes, static_cast<char *>(copy.get()));
  return copy;
}

} // namespace

/// The large constants of one context. As an interface of the builtin dialect, it ends with it.
class ConstantStore : public DialectInterface::Base<ConstantStore> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConstantStore)

  explicit ConstantStore(Dialect *dialect) : Base(dialect) {}

  static ConstantStore *of(MLIRContext *context) {
    return context->getLoadedDialect<BuiltinDialect>()->getRegisteredInterface<ConstantStore>();
  }

  /// Null if MLIR should copy the bytes.
  DenseElementsAttr get(ShapedType type, StringRef bytes) {
    // A file holds equal constants once, so they need not be read to be told apart.
    if (share(bytes)) {
      std::lock_guard lock(mutex);
      return refer(type, bytes);
    }
    for (ConstantArena *arena = newestArena; arena; arena = arena->outer)
      if (arena->context == getContext())
        return copy(type, bytes, *arena);
    return nullptr;
  }

  bool share(StringRef bytes) {
    std::shared_ptr<SharedBytes> owner = SharedBytes::ownerOf(bytes);
    std::lock_guard lock(mutex);
    if (owner)
      files.insert(owner);
    return bool(owner);
  }

  DenseElementsAttr label(ShapedType type, StringRef text) {
    std::lock_guard lock(mutex);
    return refer(type, *labels.emplace(text).first);
  }

  AlignedBytes aligned(DenseElementsAttr dense, size_t alignment) {
    const char *data = dense.getRawData().data();
    std::lock_guard lock(mutex);
    if (reinterpret_cast<uintptr_t>(data) % alignment == 0)
      return {data, copies.lookup(dense).lock()};
    std::weak_ptr<const void> &known = realigned[{data, dense.getRawData().size()}];
    Keeper keeper = known.lock();
    if (!keeper)
      known = keeper = alignedCopy(asText(dense.getRawData()));
    return {static_cast<const char *>(keeper.get()), keeper};
  }

  std::vector<Keeper> keepersOf(Operation *root) {
    std::lock_guard lock(mutex);
    std::vector<Keeper> keepers;
    if (copies.empty())
      return keepers;
    AttrTypeWalker walker;
    walker.addWalk([&](DenseElementsAttr dense) {
      if (Keeper keeper = copies.lookup(dense).lock())
        keepers.push_back(std::move(keeper));
    });
    root->walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
    return keepers;
  }

  std::set<std::shared_ptr<SharedBytes>> sharedFiles() {
    std::lock_guard lock(mutex);
    return files;
  }

private:
  DenseElementsAttr make(ShapedType type, StringRef bytes) {
    auto dense = cast<DenseElementsAttr>(
        Attribute(&storage.emplace_back(type, ArrayRef(bytes.data(), bytes.size()))));
    assert(dense.getType() == type && !dense.isSplat() &&
           dense.getRawData().data() == bytes.data());
    return dense;
  }

  DenseElementsAttr refer(ShapedType type, StringRef bytes) {
    DenseElementsAttr &known = byAddress[{type, bytes.data()}];
    return known ? known : known = make(type, bytes);
  }

  DenseElementsAttr copy(ShapedType type, StringRef bytes, ConstantArena &arena) {
    uint64_t hash = llvm::xxh3_64bits(bytes);
    std::lock_guard lock(mutex);
    DenseElementsAttr &known = byContent[{type, hash}];
    Keeper keeper = copies.lookup(known).lock();
    if (!keeper || asText(known.getRawData()) != bytes) {
      keeper = alignedCopy(bytes);
      known = make(type, {static_cast<const char *>(keeper.get()), bytes.size()});
      copies[known] = keeper;
    }
    arena.made.push_back(std::move(keeper));
    return known;
  }

  std::mutex mutex;
  /// A constant whose elements were freed stays here, so that no other gets its address.
  std::deque<OutsideStorage> storage;
  std::set<std::shared_ptr<SharedBytes>> files;
  std::set<std::string> labels;
  DenseMap<std::pair<Type, const char *>, DenseElementsAttr> byAddress;
  DenseMap<std::pair<Type, uint64_t>, DenseElementsAttr> byContent;
  DenseMap<Attribute, std::weak_ptr<const void>> copies;
  DenseMap<std::pair<const char *, size_t>, std::weak_ptr<const void>> realigned;
};

void registerLargeConstants(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *, BuiltinDialect *dialect) { dialect->addInterfaces<ConstantStore>(); });
}

DenseElementsAttr denseElements(ShapedType type, ArrayRef<char> bytes) {
  Type element = type.getElementType();
  ConstantStore *store = bytes.size() >= kLeastLargeConstant && !element.isInteger(1)
                             ? ConstantStore::of(type.getContext())
                             : nullptr;
  if (!store)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  if (size_t width = bytesPerElement(element); repeatsFirst(asText(bytes), width))
    return DenseElementsAttr::getFromRawBuffer(type, bytes.take_front(width));
  DenseElementsAttr dense = store->get(type, asText(bytes));
  return dense ? dense : DenseElementsAttr::getFromRawBuffer(type, bytes);
}

DenseElementsAttr bitcastElements(DenseElementsAttr dense, Type element) {
  if (dense.getElementType() == element || dense.getRawData().size() < kLeastLargeConstant)
    return dense.bitcast(element);
  return denseElements(dense.getType().clone(element), dense.getRawData());
}

DenseElementsAttr labelledElements(ShapedType type, StringRef label) {
  ConstantStore *store = ConstantStore::of(type.getContext());
  return store ? store->label(type, label) : nullptr;
}

AlignedBytes alignedBytesOf(DenseElementsAttr dense, size_t alignment) {
  ConstantStore *store = dense.getRawData().size() >= kLeastLargeConstant
                             ? ConstantStore::of(dense.getContext())
                             : nullptr;
  // MLIR aligns its own copies for every type.
  return store ? store->aligned(dense, alignment)
               : AlignedBytes{dense.getRawData().data(), nullptr};
}

bool shareWithContext(StringRef bytes, MLIRContext *context) {
  ConstantStore *store = ConstantStore::of(context);
  return store && store->share(bytes);
}

LogicalResult checkSharedFiles(MLIRContext *context) {
  ConstantStore *store = ConstantStore::of(context);
  return success(!store || llvm::all_of(store->sharedFiles(), [&](const auto &file) {
    return succeeded(file->checkIntact(context));
  }));
}

ConstantArena::ConstantArena(MLIRContext *context)
    : context(context), outer(std::exchange(newestArena, this)) {}

ConstantArena::~ConstantArena() { newestArena = outer; }

std::vector<Keeper> keepersOf(Operation *root) {
  ConstantStore *store = ConstantStore::of(root->getContext());
  return store ? store->keepersOf(root) : std::vector<Keeper>();
}

} // namespace hlokit
