#include "hlokit/interpreter/ops/Meetings.h"

#include "hlokit/interpreter/plan/Plan.h"

using namespace mlir;

namespace hlokit {
namespace {

Meeting receiveAll(Process &process, Mailbox line, ArrayRef<int64_t> group, ArrayRef<Tensor> own) {
  Meeting meeting = {SmallVector<Tensors, 1>(own.size()),
                     llvm::find(group, process.id) - group.begin()};
  for (int64_t member : group)
    for (auto [all, theirs] :
         llvm::zip_equal(meeting.operands, receiveAlike(process, line, member, own)))
      all.push_back(theirs);
  return meeting;
}

} // namespace

void sendTo(Process &process, Mailbox line, int64_t target, ArrayRef<Tensor> tensors) {
  process.grid.send({line.kind, line.channel, process.id, target}, Tensors(tensors));
}

Tensors receiveAlike(Process &process, Mailbox line, int64_t source, ArrayRef<Tensor> own) {
  Tensors theirs = process.grid.receive({line.kind, line.channel, source, process.id}, process.id);
  if (theirs.size() != own.size())
    fail("has " + Twine(own.size()) + " operands, but " + Twine(theirs.size()) + " in process " +
         Twine(source));
  for (auto [mine, other] : llvm::zip_equal(own, theirs))
    if (mine.type != other.type || mine.shape != other.shape)
      fail("has an operand of " + describe(mine) + ", but of " + describe(other) + " in process " +
           Twine(source));
  return theirs;
}

Meeting meet(Process &process, Mailbox line, ArrayRef<int64_t> group, ArrayRef<Tensor> own) {
  for (int64_t member : group)
    sendTo(process, line, member, own);
  return receiveAll(process, line, group, own);
}

Tensors onceForGroup(Process &process, Mailbox line, ArrayRef<int64_t> group, ArrayRef<Tensor> own,
                     function_ref<Tensors(const Meeting &)> make) {
  int64_t first = group.front();
  // Answers have mailboxes of their own, lest a process in another group take one for an operand.
  auto answers = [&](int64_t member) { return Mailbox{"answer", line.channel, first, member}; };
  sendTo(process, line, first, own);
  if (process.id != first)
    return process.grid.receive(answers(process.id), process.id);
  Tensors made = make(receiveAll(process, line, group, own));
  for (int64_t member : group.drop_front())
    process.grid.send(answers(member), made);
  return made;
}

Tensor concatenateAlike(ArrayRef<Tensor> parts, int64_t dimension) {
  Dims shape = parts[0].shape, starts(shape.size());
  shape[dimension] *= parts.size();
  Tensor whole = Tensor::allocate(parts[0].type, shape);
  for (const Tensor &part : parts) {
    copy(part, whole.sliced(starts, part.shape));
    starts[dimension] += part.shape[dimension];
  }
  return whole;
}

Tensor combineAll(Reducer reducer, ArrayRef<Tensor> terms) {
  if (terms.size() == 1)
    return terms[0];
  ElementType type = terms[0].type, wide = computeType(type);
  Tensor sum = Tensor::allocate(wide, terms[0].shape);
  Tensors rows =
      llvm::map_to_vector<2>(terms, [&](const Tensor &term) { return term.reshaped(sum.size()); });
  reduce(reducer, wide, concatenateAlike(rows, 0).as(wide).bytes, 1, rows.size(), sum.size(),
         nullptr, sum.bytes);
  return sum.as(type);
}

} // namespace hlokit
