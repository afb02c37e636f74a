#include "hlokit/raising/Rotation.h"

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

Placed Rotation::emit(Raiser &raiser, Axes &axes, TermWriter &writer, Value old) const {
  Value x = pairs.whole
                ? writer.fetch(pairs.whole, layout)
                : writer.arrange({writer.make<SliceOp>(pairs.source.value, pairs.window.starts,
                                                       pairs.window.limits, pairs.window.strides),
                                  pairs.source.index},
                                 layout);
  Type type = getElementTypeOrSelf(old);
  if (getElementTypeOrSelf(x) != type)
    x = writer.convert(x, computed);

  SmallVector<Placed> operands = {{x, layout}};
  for (Term *angle : {cos, sin}) {
    AxisList varying = axes.leaves(angle->index);
    varying.push_back(half);
    Index index = axes.narrow(layout, varying);
    bool isSine = operands.size() == 2;
    Value value;
    if (isa<ComplexType>(angle->type()))
      value = writer.arrange(
          {isSine ? writer.make<ImagOp>(angle->value) : writer.make<RealOp>(angle->value),
           angle->index},
          index);
    else
      value = writer.fetch(angle, index);
    operands.push_back({isSine && isBackward ? writer.make<NegOp>(value) : value, index});
  }
  CompositeInfo info = raiser.announce(
      "rope", {{"interleaved", BoolAttr::get(old.getContext(), isInterleaved)}}, old.getLoc());
  Value rotated =
      writer.composite(info, operands, [&](TermWriter &inside, ArrayRef<Placed> arguments) {
        return inside.convert(rotate(axes, inside, arguments), getElementTypeOrSelf(x));
      });
  return {writer.convert(rotated, type), layout};
}

/// The operands hold a cosine and a sine for each element, so every spelling gets this one, whose
/// products and sums round as its own do.
Value Rotation::rotate(Axes &axes, TermWriter &writer, ArrayRef<Placed> arguments) const {
  Value x = writer.convert(arguments[0].value, computed);
  Index split = layout;
  if (isInterleaved) {
    split.back() = axes.without(layout.back(), half);
    split.push_back({half});
  }
  Value paired = writer.arrange({x, layout}, split);
  Value a = writer.half({paired, split}, 0),
        b = writer.make<NegOp>(writer.half({paired, split}, 1));
  Value turned = writer.arrange(
      {writer.make<ConcatenateOp>(paired.getType(), ValueRange{b, a}, split.size() - 1), split},
      layout);
  Value along = writer.make<MulOp>(x, writer.arrange(arguments[1], layout));
  return writer.make<AddOp>(along,
                            writer.make<MulOp>(turned, writer.arrange(arguments[2], layout)));
}

} // namespace hlokit::raising
