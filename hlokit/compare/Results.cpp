#include "hlokit/compare/Results.h"

#include "hlokit/kernels/Cast.h"
#include "hlokit/support/Text.h"
#include "llvm/Support/Format.h"

using namespace mlir;

namespace hlokit {
namespace {

void printNested(ArrayRef<int64_t> shape, DenseElementsAttr::iterator<Attribute> &next, int indent,
                 raw_ostream &os) {
  if (shape.empty()) {
    Attribute element = *next++;
    auto printBare = [&](Attribute number) { number.print(os, /*elideType=*/true); };
    if (auto parts = dyn_cast<ArrayAttr>(element)) {
      llvm::interleaveComma(parts, os << '[', printBare);
      os << ']';
    } else {
      printBare(element);
    }
    return;
  }
  (os << '\n').indent(indent) << '[';
  llvm::interleave(
      llvm::seq(shape.front()), os,
      [&](int64_t) { printNested(shape.drop_front(), next, indent + 2, os); },
      shape.size() == 1 ? ", " : ",");
  if (shape.size() > 1)
    (os << '\n').indent(indent);
  os << ']';
}

void printRange(const Tensor &tensor, raw_ostream &os) {
  double least = INFINITY, most = -INFINITY, sum = 0;
  int64_t nans = 0, count = tensor.size();
  ElementReader reader(tensor);
  for (int64_t i = 0; i < count; ++i) {
    double value = isComplex(tensor.type) ? std::abs(reader.next()) : reader.next().real();
    if (std::isnan(value)) {
      ++nans;
      continue;
    }
    least = std::min(least, value);
    most = std::max(most, value);
    sum += value;
  }
  os << tensor.size() << " elements";
  if (nans < count)
    os << llvm::format(", %s %g to %g, mean %g", isComplex(tensor.type) ? "magnitude" : "from",
                       least, most, sum / (count - nans));
  if (nans)
    os << ", " << nans << " NaN";
}

void printTimes(StringRef heading, const llvm::StringMap<Profile::Entry> &entries, double total,
                raw_ostream &os) {
  if (entries.empty())
    return;
  auto sorted = llvm::to_vector(llvm::make_pointer_range(entries));
  std::ranges::sort(sorted, {},
                    [](auto *entry) { return std::pair(-entry->second.seconds, entry->first()); });
  os << "\n        ms   share     calls  " << heading << '\n';
  for (const auto *entry : sorted) {
    auto [calls, seconds] = entry->second;
    os << llvm::format("%10.3f  %5.1f%%", seconds * 1e3, total ? 100 * seconds / total : 0.0)
       << llvm::format_decimal(calls, 10) << "  " << printable(entry->first()) << '\n';
  }
}

} // namespace

void ElementReader::refill() {
  cast(tensor.type, tensor.bytes + position * byteWidth(tensor.type), ElementType::C128,
       block.data(), std::min<int64_t>(block.size(), tensor.size() - position));
}

void printElements(DenseElementsAttr elements, raw_ostream &os) {
  auto next = elements.value_begin<Attribute>();
  // An empty tensor may still have any number of empty rows.
  printNested(elements.empty() ? ArrayRef<int64_t>{0} : elements.getType().getShape(), next, 2,
              os << elements.getType() << " {");
  os << (elements.getType().getRank() ? "\n}" : "}");
}

void printOverview(ArrayRef<Tensor> results, MLIRContext *context, raw_ostream &os) {
  constexpr int64_t kMostShown = 8;
  for (auto [index, result] : llvm::enumerate(results)) {
    os << "result " << index << ": " << result.mlirType(context) << " = ";
    if (result.size() > 0 && result.size() <= kMostShown) {
      std::string text;
      llvm::raw_string_ostream stream(text);
      result.toAttribute(context).print(stream, /*elideType=*/true);
      os << StringRef(text).drop_front(strlen("dense<")).drop_back();
    } else {
      printRange(result, os);
    }
    os << '\n';
  }
}

void printProfile(const Profile &profile, raw_ostream &os) {
  double total = 0;
  for (const auto &entry : profile.ops)
    total += entry.second.seconds;
  printTimes("op", profile.ops, total, os);
  printTimes("composite, with all inside it", profile.composites, total, os);
}

} // namespace hlokit
