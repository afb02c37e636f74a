#include "hlokit/support/SharedBytes.h"

#include "hlokit/support/Progress.h"

#include <map>
#include <mutex>
#include <pthread.h>

using namespace mlir;

namespace hlokit {
namespace {

struct Owners {
  struct Entry {
    const char *begin;
    const SharedBytes *identity;
    std::weak_ptr<SharedBytes> owner;
  };

  /// It is never destroyed, since a module may outlive static objects.
  static Owners &get() {
    static auto *owners = new Owners;
    return *owners;
  }

  Owners() {
    auto unlock = [] { get().mutex.unlock(); };
    pthread_atfork([] { get().mutex.lock(); }, unlock, unlock);
  }

  std::mutex mutex;
  std::map<const char *, Entry> byEnd;
};

class SharedBuffer final : public llvm::MemoryBuffer {
public:
  SharedBuffer(std::shared_ptr<SharedBytes> owner, StringRef content, StringRef name)
      : owner(std::move(owner)), name(name) {
    init(content.begin(), content.end(), /*RequiresNullTerminator=*/true);
  }
  StringRef getBufferIdentifier() const override { return name; }
  BufferKind getBufferKind() const override { return MemoryBuffer_MMap; }

private:
  std::shared_ptr<SharedBytes> owner;
  std::string name;
};

struct KeptBytes final : SharedBytes {
  std::shared_ptr<const void> keeper;
};

} // namespace

SharedBytes::~SharedBytes() {
  Owners &owners = Owners::get();
  std::lock_guard lock(owners.mutex);
  // The same addresses may have been published again.
  if (auto entry = owners.byEnd.find(end);
      entry != owners.byEnd.end() && entry->second.identity == this)
    owners.byEnd.erase(entry);
}

std::shared_ptr<SharedBytes> SharedBytes::ownerOf(StringRef bytes) {
  Owners &owners = Owners::get();
  std::lock_guard lock(owners.mutex);
  auto entry = owners.byEnd.lower_bound(bytes.end());
  return entry != owners.byEnd.end() && std::less_equal()(entry->second.begin, bytes.begin())
             ? entry->second.owner.lock()
             : nullptr;
}

Buffer SharedBytes::publish(std::shared_ptr<SharedBytes> owner, StringRef content, StringRef name) {
  Owners &owners = Owners::get();
  owner->end = content.end();
  {
    std::lock_guard lock(owners.mutex);
    owners.byEnd[content.end()] = {content.begin(), owner.get(), owner};
  }
  return std::make_unique<SharedBuffer>(std::move(owner), content, name);
}

Buffer shareBuffer(StringRef content, StringRef name, std::shared_ptr<const void> keeper) {
  auto owner = std::make_shared<KeptBytes>();
  owner->keeper = std::move(keeper);
  if (content.size() < kLeastSharedFile)
    return std::make_unique<SharedBuffer>(std::move(owner), content, name);
  return SharedBytes::publish(std::move(owner), content, name);
}

bool passOver(StringRef bytes, function_ref<bool(StringRef)> visit) {
  constexpr size_t kPiece = 1 << 20;
  std::shared_ptr<SharedBytes> owner = SharedBytes::ownerOf(bytes);
  for (bool goesOn; !bytes.empty(); bytes = bytes.substr(kPiece)) {
    goesOn = visit(bytes.take_front(kPiece));
    if (owner)
      owner->noteRead(kPiece);
    if (!goesOn)
      return false;
  }
  return true;
}

void copyInPassing(StringRef bytes, char *to) {
  passOver(bytes, [&](StringRef piece) {
    to = llvm::copy(piece, to);
    Progress::report(piece.size());
    return true;
  });
}

} // namespace hlokit
