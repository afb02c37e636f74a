#include "hlokit/inspect/Drawing.h"

#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Files.h"
#include "hlokit/support/Text.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace mlir;

namespace hlokit {
namespace {

using Kind = Diagram::Kind;

/// Graphviz's time grows much faster than the diagram.
constexpr size_t kMostLaidOutNodes = 2000, kMostSourceNodes = 1'000'000;
constexpr size_t kMostPolishedEdges = 300;
constexpr unsigned kMostLayoutSeconds = 120;

std::string escaped(StringRef text) {
  std::string result;
  for (char c : text) {
    if (c == '"' || c == '\\')
      result += '\\';
    result += c == '&' ? "&amp;" : StringRef(&c, 1);
  }
  return result;
}

StringRef styleOf(const Diagram::Node &node) {
  switch (node.kind) {
  case Kind::Input:
  case Kind::Output:
    return R"(fillcolor="#dcfce7" color="#16a34a")";
  case Kind::Op:
    return R"(fillcolor="#f8fafc" color="#94a3b8")";
  case Kind::HeavyOp:
    return R"(fillcolor="#fef3c7" color="#d97706")";
  case Kind::Composite:
    return node.isBox ? R"(fillcolor="#dbeafe80" color="#2563eb" fontcolor="#1e40af")"
                      : R"(fillcolor="#bfdbfe" color="#2563eb")";
  case Kind::Call:
    return R"(fillcolor="#ede9fe" color="#7c3aed")";
  default:
    return R"(style="rounded,dashed" color="#475569" fontcolor="#0f172a" fontsize=15)";
  }
}

class DotWriter {
public:
  DotWriter(const Diagram &diagram, bool showsAll, raw_ostream &os)
      : diagram(diagram), os(os), children(diagram.nodes.size() + 1), weights(diagram.nodes.size()),
        isShown(diagram.nodes.size(), true) {
    for (auto [index, node] : llvm::enumerate(diagram.nodes))
      children[node.parent + 1].push_back(index);
    if (!showsAll)
      absorbWeights();
  }

  void write() {
    os << R"(digraph program {
graph [fontname=Helvetica fontsize=12 labeljust=l ranksep=0.12 nodesep=0.3 newrank=true]
node [fontname=Helvetica fontsize=11 shape=box style="rounded,filled" height=0.28 margin="0.1,0.04"]
edge [fontname=Helvetica fontsize=9 color="#64748b" fontcolor="#475569" arrowsize=0.6]
)";
    // Making room for labels, and the last steps of the layout, take minutes on a large graph.
    bool isLarge = diagram.edges.size() > kMostPolishedEdges;
    if (isLarge)
      os << "graph [nslimit=1 mclimit=0.1 ranksep=0.4]\n";
    writeChildren(-1);
    DenseSet<std::tuple<int, int, Type>> drawn;
    DenseSet<std::pair<int, Type>> labelled;
    for (auto [from, to, type] : diagram.edges) {
      if (!isShown[from] || !drawn.insert({from, to, type}).second)
        continue;
      os << 'n' << from << " -> n" << to;
      if (labelled.insert({from, type}).second)
        os << (isLarge ? " [xlabel=\" " : " [label=\" ") << escaped(shortType(type)) << "\"]";
      os << '\n';
    }
    os << "}\n";
  }

private:
  /// An input with one use becomes a line in the label of its user, if an edge remains that leads
  /// there. One without a use, as the weights of a repeated layer's later runs are, is left out.
  void absorbWeights() {
    std::vector<int> uses(diagram.nodes.size());
    for (const Diagram::Edge &edge : diagram.edges)
      ++uses[edge.from];
    for (auto [index, node] : llvm::enumerate(diagram.nodes))
      isShown[index] = node.kind != Kind::Input || uses[index] > 1;
    DenseSet<int> fed;
    for (const Diagram::Edge &edge : diagram.edges)
      if (isShown[edge.from])
        fed.insert(edge.to);
    for (auto [from, to, type] : diagram.edges) {
      if (isShown[from])
        continue;
      // The first operand of a node that has only inputs stays.
      isShown[from] = fed.insert(to).second;
      if (const Diagram::Node &input = diagram.nodes[from]; !isShown[from])
        weights[to].push_back(input.label + ": " + shortType(input.type));
    }
  }

  void writeChildren(int box) {
    constexpr size_t kMostWeights = 3;
    for (int index : children[box + 1]) {
      const Diagram::Node &node = diagram.nodes[index];
      if (node.isBox) {
        os << "subgraph cluster" << index << " {\ngraph [label=\"" << escaped(node.label)
           << R"(" style="rounded,filled" fontsize=12 fontcolor=black )" << styleOf(node) << "]\n";
        writeChildren(index);
        os << "}\n";
      } else if (isShown[index]) {
        os << 'n' << index << " [label=\"" << escaped(node.label);
        if (weights[index].size() > kMostWeights)
          os << "\\nwith " << weights[index].size() << " inputs";
        else
          for (const std::string &weight : weights[index])
            os << "\\n" << escaped(weight);
        os << "\" " << styleOf(node) << "]\n";
      }
    }
  }

  const Diagram &diagram;
  raw_ostream &os;
  /// By the index of a box plus one.
  std::vector<SmallVector<int>> children;
  std::vector<std::vector<std::string>> weights;
  std::vector<bool> isShown;
};

/// Null on failure.
Buffer layOut(function_ref<LogicalResult(raw_ostream &)> writeSource, StringRef format,
              MLIRContext *context) {
  auto fault = [&] { return emitError(UnknownLoc::get(context)); };
  llvm::ErrorOr<std::string> dot = llvm::sys::findProgramByName("dot");
  if (!dot) {
    fault() << "Graphviz's `dot` is not on the PATH; install graphviz, or write a .dot file";
    return nullptr;
  }
  SmallString<64> source, picture;
  llvm::FileRemover removers[2];
  for (auto [path, remover] : llvm::zip(std::array{&source, &picture}, removers)) {
    if (std::error_code error = llvm::sys::fs::createTemporaryFile("hlokit", "", *path)) {
      fault() << "cannot make a temporary file: " << error.message();
      return nullptr;
    }
    remover.setFile(*path);
  }
  if (failed(writeFile(source, context, writeSource)))
    return nullptr;
  std::string reason;
  if (llvm::sys::ExecuteAndWait(*dot, {"dot", "-T", format, "-o", picture, source}, std::nullopt,
                                {}, kMostLayoutSeconds, 0, &reason)) {
    fault() << "Graphviz could not lay out the drawing; try a lower --depth. " << reason;
    return nullptr;
  }
  return readFile(picture, context);
}

} // namespace

LogicalResult draw(func::FuncOp function, DiagramOptions options, StringRef path) {
  std::string extension = llvm::sys::path::extension(path).lower();
  bool isSource = extension == ".dot" || extension == ".gv";
  FailureOr<Diagram> diagram =
      buildDiagram(function, options, isSource ? kMostSourceNodes : kMostLaidOutNodes);
  if (failed(diagram))
    return failure();
  auto writeSource = [&](raw_ostream &os) {
    DotWriter(*diagram, options.showsAll, os).write();
    return success();
  };
  if (isSource)
    return writeFile(path, function.getContext(), writeSource);

  StringRef format = extension == ".png" ? "png" : extension == ".pdf" ? "pdf" : "svg";
  Buffer picture = layOut(writeSource, format, function.getContext());
  if (!picture)
    return failure();
  return writeFile(path, function.getContext(), [&](raw_ostream &os) {
    os << picture->getBuffer();
    return success();
  });
}

} // namespace hlokit
