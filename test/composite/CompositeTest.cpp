#include "hlokit/composite/Passes.h"
#include "hlokit/io/Registration.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>
#include <random>

using namespace hlokit;
using namespace mlir;
using stablehlo::CompositeOp;

namespace {

class Composites : public testing::Test {
protected:
  Composites() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
  }

  void parse(const std::string &text) {
    module = parseSourceString<ModuleOp>(text, &context);
    ASSERT_TRUE(module) << messages << text;
  }

  bool run(std::unique_ptr<Pass> pass) {
    PassManager passes(&context);
    passes.addPass(std::move(pass));
    return succeeded(passes.run(*module));
  }

  SmallVector<CompositeOp> composites() {
    SmallVector<CompositeOp> found;
    module->walk([&](CompositeOp op) { found.push_back(op); });
    return found;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string messages;
  ScopedDiagnosticHandler handler{&context,
                                  [this](Diagnostic &said) { messages += said.str() + "\n"; }};
  OwningOpRef<ModuleOp> module;
};

const char *const threeOps = R"(
  func.func @main(%x: tensor<2xf32>) -> tensor<4xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<2xf32>
    %0 = stablehlo.add %x, %c : tensor<2xf32>
    %1 = stablehlo.concatenate %0, %x, dim = 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
    return %1 : tensor<4xf32>
  })";

TEST_F(Composites, PredicateIsAskedOncePerOpAndASecondRunChangesNothing) {
  parse(threeOps);
  int asked = 0;
  auto everything = [&](Operation *) { return ++asked > 0; };
  ASSERT_TRUE(run(stablehlo::createStablehloWrapInCompositePass(everything, 4)));
  EXPECT_EQ(asked, 3);
  ASSERT_TRUE(run(stablehlo::createStablehloWrapInCompositePass(everything, 4)));
  ASSERT_EQ(composites().size(), 3U);
  EXPECT_EQ(composites()[2].getVersion(), 4U);
  EXPECT_TRUE(composites()[2].getCompositeAttributes().contains("dimension"));
}

TEST_F(Composites, ProvidersChooseOpsAndAttributes) {
  parse(threeOps);
  stablehlo::CompositeAttributeProviderMap providers;
  providers[TypeID::get<stablehlo::ConcatenateOp>()] = [](Operation *) { return NamedAttrList(); };
  providers[TypeID::get<stablehlo::AddOp>()] = [](Operation *) { return std::nullopt; };
  ASSERT_TRUE(run(stablehlo::createStablehloWrapInCompositePass(providers, 1)));
  ASSERT_EQ(composites().size(), 1U);
  EXPECT_EQ(composites()[0].getName(), "stablehlo.concatenate");
  EXPECT_TRUE(composites()[0].getCompositeAttributes().empty());
}

TEST_F(Composites, SelectorNamesTheComposite) {
  parse(threeOps);
  ASSERT_TRUE(
      run(createStablehloWrapInCompositePass([](Operation *op) -> std::optional<CompositeInfo> {
        if (!isa<stablehlo::AddOp>(op))
          return std::nullopt;
        return CompositeInfo{.name = "acme.sum", .version = 9};
      })));
  ASSERT_EQ(composites().size(), 1U);
  EXPECT_EQ(composites()[0].getDecomposition(), "acme.sum.impl");
  EXPECT_EQ(composites()[0].getVersion(), 9U);
}

TEST_F(Composites, OneOpIsLeftToTheCallerAndEqualOnesShare) {
  parse(threeOps);
  auto add = *module->lookupSymbol<func::FuncOp>("main").getOps<stablehlo::AddOp>().begin();
  OpBuilder builder(&context);
  CompositeOp first = stablehlo::wrapOperationInComposite(builder, add, {}, 0, *module);
  CompositeOp second = stablehlo::wrapOperationInComposite(builder, add, {}, 0, *module);
  EXPECT_FALSE(add->use_empty());
  EXPECT_EQ(second->getNextNode(), add);
  EXPECT_EQ(first.getDecomposition(), second.getDecomposition());
}

/// Functions that each hold `uses` composites of the next.
std::string tower(int height, int uses) {
  std::string text;
  for (int level = 0; level <= height; ++level) {
    text += llvm::formatv("func.func {0} @f{1}() {{\n", level == 0 ? "" : "private", level);
    for (int use = 0; use < uses && level < height; ++use)
      text += llvm::formatv("stablehlo.composite \"t.f\" {{decomposition = @f{0}} : () -> ()\n",
                            level + 1);
    text += "return\n}\n";
  }
  return text;
}

TEST_F(Composites, InliningStopsAtItsLimits) {
  parse(tower(1000, 1));
  EXPECT_TRUE(run(createInlineCompositesPass()));
  EXPECT_TRUE(llvm::hasSingleElement(*module->getBody()));
  parse(tower(1001, 1));
  EXPECT_FALSE(run(createInlineCompositesPass()));
  EXPECT_NE(messages.find("deeper than the limit of 1000"), std::string::npos);
  parse(tower(60, 2));
  EXPECT_FALSE(run(createInlineCompositesPass()));
  EXPECT_NE(messages.find("limit of 20000000 ops"), std::string::npos);
}

/// A random graph with nested boundaries, branches, leaked values and unused outputs.
class RandomProgram {
public:
  explicit RandomProgram(unsigned seed) : random(seed) {
    std::vector<int> values = {0, 1}, leaked;
    fill(values, leaked, 0);
    std::string last = name(values.back());
    for (const std::vector<int> &list : {values, leaked})
      for (int value : list)
        last = name(add(llvm::formatv("stablehlo.atan2 {0}, {1} : {2}", last, name(value), type)));
    text = llvm::formatv("func.func @main(%v0: {0}, %v1: {0}, %i: tensor<i32>) -> {0} {{\n{1}"
                         "return {2} : {0}\n}",
                         type, text, last);
  }

  std::string text;
  int boundaries = 0;

private:
  static std::string name(int value) { return "%v" + std::to_string(value); }
  unsigned below(size_t limit) { return random() % limit; }
  std::string pick(const std::vector<int> &values) {
    return name(values[values.size() - 1 - below(std::min<size_t>(values.size(), 1 + below(8)))]);
  }

  int add(const std::string &op) {
    text += name(next) + " = " + op + "\n";
    return next++;
  }

  int mark(const std::string &value, int id, int position, bool isInput) {
    return add(
        llvm::formatv(R"(stablehlo.custom_call @mark_tensor({0}) {{backend_config = )"
                      R"("{{\"name\": \"t.f{1}\", \"id\": {2}, \"pos\": {3}, \"is_input\": {4}}"})"
                      R"( : ({5}) -> {5})",
                      value, id % 3, id, position, isInput, type));
  }

  void addBoundary(std::vector<int> &values, std::vector<int> &leaked, int depth) {
    int id = boundaries++;
    std::vector<int> inside = values;
    for (int position = below(3); position >= 0; --position)
      inside.push_back(mark(pick(values), id, position, true));
    fill(inside, leaked, depth + 1);
    if (below(4) == 0)
      leaked.push_back(add(llvm::formatv("stablehlo.sine {0} : {1}", pick(inside), type)));
    std::string joined = pick(inside);
    for (int value : ArrayRef(inside).drop_front(values.size()))
      joined =
          name(add(llvm::formatv("stablehlo.power {0}, {1} : {2}", joined, name(value), type)));
    if (below(2) == 0)
      mark(pick(inside), id, 1, false);
    values.push_back(mark(joined, id, 0, false));
  }

  void addBranch(std::vector<int> &values, int depth) {
    int result = next++;
    text += name(result) + " = \"stablehlo.case\"(%i) ({\n";
    std::vector<int> inside = values, leaked;
    fill(inside, leaked, depth + 1);
    text += llvm::formatv("stablehlo.return {0} : {1}\n}) : (tensor<i32>) -> {1}\n", pick(inside),
                          type);
    values.push_back(result);
  }

  void fill(std::vector<int> &values, std::vector<int> &leaked, int depth) {
    for (int left = 2 + below(5); left > 0; --left) {
      unsigned choice = below(depth < 4 ? 10 : 6);
      if (choice == 0)
        values.push_back(
            add(llvm::formatv("stablehlo.constant dense<{0}.0> : {1}", below(3), type)));
      else if (choice < 6)
        values.push_back(add(
            llvm::formatv("stablehlo.subtract {0}, {1} : {2}", pick(values), pick(values), type)));
      else if (choice == 6)
        addBranch(values, depth);
      else
        addBoundary(values, leaked, depth);
    }
  }

  static constexpr const char *type = "tensor<2xf32>";
  std::mt19937 random;
  int next = 2;
};

/// Equal for programs that compute their result in the same way, with or without markers.
size_t dataflow(ModuleOp module) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  DenseMap<Value, size_t> hashes;
  for (BlockArgument argument : main.getArguments())
    hashes[argument] = argument.getArgNumber();
  main.getBody().walk([&](Operation *op) {
    size_t hash = llvm::hash_combine(op->getName(), op->getAttrDictionary());
    for (Value operand : op->getOperands())
      hash = llvm::hash_combine(hash, hashes.lookup(operand));
    for (Region &region : op->getRegions())
      hash = llvm::hash_combine(hash, hashes.lookup(region.front().back().getOperand(0)));
    if (op->getNumResults() == 1)
      hashes[op->getResult(0)] =
          isa<stablehlo::CustomCallOp>(op) ? hashes.lookup(op->getOperand(0)) : hash;
  });
  return hashes.lookup(main.front().back().getOperand(0));
}

TEST_F(Composites, BuildingAndInliningKeepsTheDataflow) {
  size_t built = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    RandomProgram program(seed);
    parse(program.text);
    size_t before = dataflow(*module);
    messages.clear();
    ASSERT_TRUE(run(createBuildCompositesPass())) << messages;
    module->walk([](stablehlo::CustomCallOp) { ADD_FAILURE() << "a marker is left"; });
    EXPECT_EQ(composites().empty(), program.boundaries == 0);
    built += composites().size();
    ASSERT_TRUE(run(createInlineCompositesPass())) << messages;
    EXPECT_TRUE(composites().empty());
    EXPECT_EQ(dataflow(*module), before);
  }
  EXPECT_GT(built, 500U);
}

} // namespace
