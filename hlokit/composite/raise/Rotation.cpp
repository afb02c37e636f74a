#include "hlokit/composite/raise/Rotation.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {

bool Rotation::chooseLayout(Axes &axes, Axis pairAxis, const Index &index) {
  half = pairAxis;
  layout = index;
  if (layout.size() > 1 && (axes.same(layout.back(), half) || axes.same(layout.end()[-2], half))) {
    AxisList last = layout.pop_back_val();
    layout.back().append(last);
  }
  AxisList last = axes.leaves(layout.back());
  isInterleaved = last.size() > 1 && last.back() == half;
  return last.size() > 1 && !ShapedType::isDynamic(axes.size(last)) &&
         (last.front() == half || isInterleaved) &&
         axes.covers(pairs.source.index, axes.leaves(layout));
}

Placed Rotation::emit(Raiser &raiser, Axes &axes, Emitter &emitter, Value old) const {
  Value x = pairs.whole
                ? emitter.fetch(pairs.whole, layout)
                : emitter.arrange({emitter.make<SliceOp>(pairs.source.value, pairs.window.starts,
                                                         pairs.window.limits, pairs.window.strides),
                                   pairs.source.index},
                                  layout);
  Type type = getElementTypeOrSelf(old);
  if (getElementTypeOrSelf(x) != type)
    x = emitter.convert(x, computed);

  SmallVector<Placed> operands = {{x, layout}};
  for (Term *angle : {cos, sin}) {
    AxisList varying = axes.leaves(angle->index);
    varying.push_back(half);
    Index index = axes.narrow(layout, varying);
    bool isSine = operands.size() == 2;
    Value value;
    if (isa<ComplexType>(angle->type()))
      value = emitter.arrange(
          {isSine ? emitter.make<ImagOp>(angle->value) : emitter.make<RealOp>(angle->value),
           angle->index},
          index);
    else
      value = emitter.fetch(angle, index);
    operands.push_back({isSine && isBackward ? emitter.make<NegOp>(value) : value, index});
  }
  CompositeInfo info = raiser.announce(
      "rope", {{"interleaved", BoolAttr::get(old.getContext(), isInterleaved)}}, old.getLoc());
  Value rotated =
      emitter.composite(info, operands, [&](Emitter &inside, ArrayRef<Placed> arguments) {
        return inside.convert(rotate(axes, inside, arguments), getElementTypeOrSelf(x));
      });
  return {emitter.convert(rotated, type), layout};
}

/// The operands hold a cosine and a sine for each element, so every spelling gets this one, whose
/// products and sums round as its own do.
Value Rotation::rotate(Axes &axes, Emitter &emitter, ArrayRef<Placed> arguments) const {
  Value x = emitter.convert(arguments[0].value, computed);
  Index split = layout;
  if (isInterleaved) {
    split.back() = axes.without(layout.back(), half);
    split.push_back({half});
  }
  Value paired = emitter.arrange({x, layout}, split);
  Value a = emitter.half({paired, split}, 0),
        b = emitter.make<NegOp>(emitter.half({paired, split}, 1));
  Value turned = emitter.arrange(
      {emitter.make<ConcatenateOp>(paired.getType(), ValueRange{b, a}, split.size() - 1), split},
      layout);
  Value along = emitter.make<MulOp>(x, emitter.arrange(arguments[1], layout));
  return emitter.make<AddOp>(along,
                             emitter.make<MulOp>(turned, emitter.arrange(arguments[2], layout)));
}

} // namespace hlokit::raising
