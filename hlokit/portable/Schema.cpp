#include "hlokit/portable/Schema.h"

#include "hlokit/ir/Ops.h"
#include "mlir/IR/TypeUtilities.h"

namespace hlokit::portable {
namespace {

bool promotes(Operation *op) {
  for (auto [operand, result] : llvm::zip(op->getOperands(), op->getResults()))
    if (getElementTypeOrSelf(operand) != getElementTypeOrSelf(result))
      return true;
  return false;
}

bool hasSeveralOperands(Operation *op) { return op->getNumOperands() != 1; }

bool hasRegions(Operation *op) { return op->getNumRegions() != 0; }

bool takesFuture(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<stablehlo::FutureType>);
}

bool mixesFloats(Operation *op) {
  Type lhs = getElementTypeOrSelf(op->getOperand(0)), rhs = getElementTypeOrSelf(op->getOperand(1));
  return lhs != rhs && isa<FloatType>(lhs) && isa<FloatType>(rhs);
}

bool sumsSeveralFloat8Products(Operation *op) {
  stablehlo::DotAlgorithmAttr algorithm = cast<stablehlo::DotGeneralOp>(op).getAlgorithmAttr();
  return algorithm && algorithm.getLhsPrecisionType().isFloat(8) &&
         algorithm.getNumPrimitiveOperations() > 1;
}

bool givesNoTensor(Operation *op) {
  return !stablehlo::isTensorOf(op->getResult(0).getType(), stablehlo::Elements::Any);
}

std::vector<OpRow> makeRows() {
  using enum Default;
  using enum Kind;
  constexpr Version first = kFirstVersion;

  auto integers = [](StringRef name, Default absent = Required) {
    return Field(name, Integers, absent);
  };
  auto optional = [](StringRef name, Default absent, Version since = kFirstVersion) {
    return Field(name, Same, absent, since);
  };
  auto accuracy = [&](Version since) { return optional("result_accuracy", Accuracy, since); };
  auto variadic = [](Version since) { return Gate{since, "several operands", hasSeveralOperands}; };
  auto join = [](std::vector<Field> fields, const Field &more) {
    fields.push_back(more);
    return fields;
  };

  const Gate promotion = {{0, 17}, "a result type wider than its input's", promotes};
  const Gate mixedFloats = {{1, 20}, "operands of two 8-bit float types", mixesFloats};
  const Field groups("replica_groups"), globalIds("use_global_device_ids", Unit, False);
  const Field channelId("channel_handle", Channel, {{"channel_id", Zero}});
  const Field precision = optional("precision_config", Precisions);
  const Field padding = optional("padding", NoPadding), strides = integers("window_strides", Ones);
  const Field sorted = optional("indices_are_sorted", False);
  const std::vector<Field> batchNorm = {{"epsilon"}, {"feature_index"}};
  const std::vector<Field> transfer = {
      {"channel_handle", Channel, {{"channel_id"}, {"channel_type"}}},
      optional("is_host_transfer", False),
      optional("source_target_pairs", EmptyTensor, {1, 12})};
  const std::vector<Field> convolution = {{"dimension_numbers",
                                           ConvDimensions,
                                           {{"input_batch_dimension"},
                                            {"input_feature_dimension"},
                                            {"input_spatial_dimensions"},
                                            {"kernel_input_feature_dimension"},
                                            {"kernel_output_feature_dimension"},
                                            {"kernel_spatial_dimensions"},
                                            {"output_batch_dimension"},
                                            {"output_feature_dimension"},
                                            {"output_spatial_dimensions"}}},
                                          {"batch_group_count"},
                                          {"feature_group_count"},
                                          strides,
                                          integers("lhs_dilation", Ones),
                                          integers("rhs_dilation", Ones),
                                          {"window_reversal", Booleans, NoReversal},
                                          precision};
  const Field gatherDimensions("dimension_numbers", GatherDimensions,
                               {{"offset_dims"},
                                {"collapsed_slice_dims"},
                                {"operand_batching_dims", EmptyTensor, {1, 1}},
                                {"start_indices_batching_dims", EmptyTensor, {1, 1}},
                                {"start_index_map"},
                                {"index_vector_dim"}});
  const Field scatterDimensions("scatter_dimension_numbers", ScatterDimensions,
                                {{"update_window_dims"},
                                 {"inserted_window_dims"},
                                 {"input_batching_dims", EmptyTensor, {1, 1}},
                                 {"scatter_indices_batching_dims", EmptyTensor, {1, 1}},
                                 {"scatter_dims_to_operand_dims"},
                                 {"index_vector_dim"}});
  const Field dotDimensions("dot_dimension_numbers", DotDimensions,
                            {{"lhs_batching_dimensions"},
                             {"rhs_batching_dimensions"},
                             {"lhs_contracting_dimensions"},
                             {"rhs_contracting_dimensions"}});
  const Field algorithm("algorithm", DotAlgorithm,
                        {{"lhs_precision_type", NoType, {1, 6}},
                         {"rhs_precision_type", NoType, {1, 6}},
                         {"accumulation_type", NoType, {1, 6}},
                         {"lhs_component_count", NoType, {1, 6}},
                         {"rhs_component_count", NoType, {1, 6}},
                         {"num_primitive_operations", NoType, {1, 6}},
                         {"allow_imprecise_accumulation", NoType, {1, 6}}});

  // clang-format off
  return {
    {"func.call", {first}, {{"callee", Symbol}}},
    {"func.func", {first}, {{"sym_name"}, {"function_type"}, optional("sym_visibility", EmptyString),
                            optional("arg_attrs", EmptyArray), optional("res_attrs", EmptyArray)}},
    // Both kinds of return are stored alike, and their parent tells them apart.
    {"func.return"},
    {"return"},
    // Of two rows with one stored name, the later says what is read back: here StableHLO's constant.
    {"arith.constant", {first}, {Field("value")},
     {{kNever, "a type that no StableHLO op takes", givesNoTensor}}},

    {"abs"}, {"add"}, {"after_all"}, {"and"}, {"atan2"}, {"bitcast_convert"}, {"case"}, {"ceil"},
    {"clamp"}, {"complex"}, {"convert"}, {"count_leading_zeros"}, {"create_token"}, {"divide"},
    {"dynamic_pad"}, {"dynamic_reshape"}, {"dynamic_update_slice"}, {"floor"}, {"if"}, {"imag"},
    {"is_finite"}, {"maximum"}, {"minimum"}, {"multiply"}, {"negate"}, {"not"},
    {"optimization_barrier"}, {"or"}, {"partition_id"}, {"popcnt"}, {"power"}, {"real"},
    {"real_dynamic_slice"}, {"remainder"}, {"replica_id"}, {"reshape"}, {"round_nearest_afz"},
    {"round_nearest_even"}, {"select"}, {"shift_left"}, {"shift_right_arithmetic"},
    {"shift_right_logical"}, {"sign"}, {"subtract"}, {"tuple"}, {"uniform_dequantize"},
    {"uniform_quantize"}, {"while"}, {"xor"},

    {"all_gather", {first, {1, 5}}, {{"all_gather_dim"}, groups, channelId, globalIds},
     {variadic({1, 5})}},
    {"all_reduce", {first, {1, 5}}, {groups, channelId, globalIds}, {promotion, variadic({1, 5})}},
    {"all_to_all", {first, {1, 5}},
     {{"split_dimension"}, {"concat_dimension"}, {"split_count"}, groups, channelId},
     {variadic({1, 5})}},
    {"async_done", {Version(1, 15)}},
    {"async_start", {Version(1, 15)}},
    {"batch_norm_grad", {first}, batchNorm},
    {"batch_norm_inference", {first}, batchNorm},
    {"batch_norm_training", {first}, batchNorm},
    {"broadcast", {first}, {integers("broadcast_sizes")}},
    {"broadcast_in_dim", {first}, {integers("broadcast_dimensions")}},
    {"cbrt", {first, {1, 10}}, {accuracy({1, 10})}},
    {"cholesky", {first}, {optional("lower", False)}},
    {"collective_broadcast", {{0, 16}, {1, 20}},
     {groups, channelId, {"has_dynamic_root", Unit, False, {1, 20}}}, {variadic({1, 20})}},
    {"collective_permute", {first}, {{"source_target_pairs"}, channelId}},
    {"collective_reduce", {Version(1, 19)},
     {groups, channelId, globalIds, {"has_dynamic_root", Unit, False}}},
    {"compare", {first}, {{"comparison_direction"}, optional("compare_type", CompareType)}},
    {"composite", {{0, 19}, {1, 14}},
     {{"name"}, {"decomposition", Symbol}, optional("version", Zero),
      {"composite_attributes", CompositeAttributes, EmptyDictionary}},
     {{{1, 14}, "regions", hasRegions}}},
    {"concatenate", {first}, {Field("dimension")}},
    {"constant", {first}, {Field("value")}},
    {"convolution", {first}, join(convolution, padding), {mixedFloats}},
    {"cosine", {first, {1, 10}}, {accuracy({1, 10})}},
    {"cross-replica-sum", {first}, {groups}},
    {"custom_call", {first, {1, 18}},
     {{"call_target_name"}, optional("has_side_effect", False),
      optional("backend_config", BackendConfig), {"api_version", ApiVersion, OriginalApi},
      {"called_computations", Symbols, EmptyArray}, {"operand_layouts", Layouts, EmptyArray},
      {"result_layouts", Layouts, EmptyArray}, optional("output_operand_aliases", EmptyArray),
      optional("result_tilings", EmptyArray, {1, 18})},
     {{{1, 3}, "the typed FFI", usesTypedFfi}, {{1, 17}, "a future as an operand", takesFuture}}},
    {"dot", {first}, {precision}},
    {"dot_general", {first, {1, 6}, {1, 26}},
     {dotDimensions, precision, algorithm, {"block_scaling_config", BlockScaling, NoType, {1, 26}},
      {"sparsity_config", Sparsity, NoType, {1, 26}}},
     {{{1, 21}, "an algorithm of several 8-bit products", sumsSeveralFloat8Products}}},
    {"dynamic_broadcast_in_dim", {first},
     {integers("broadcast_dimensions"), integers("known_expanding_dimensions", EmptyTensor),
      integers("known_nonexpanding_dimensions", EmptyTensor)}},
    {"dynamic_conv", {first, {0, 20}},
     join(convolution, {"padding", Obsolete, {{"padding", NoPadding, first, {0, 20}}}}),
     {mixedFloats}},
    {"dynamic_gather", {first, {1, 1}}, {gatherDimensions, sorted}},
    {"dynamic_iota", {first}, {Field("iota_dimension")}},
    {"dynamic_slice", {first}, {integers("slice_sizes")}},
    {"einsum", {first}, {Field("einsum_config")}},
    {"exp2", {Version(1, 23)}, {accuracy({1, 23})}},
    {"exponential", {first, {1, 9}}, {accuracy({1, 9})}},
    {"exponential_minus_one", {first, {1, 10}}, {accuracy({1, 10})}},
    {"fft", {first}, {{"fft_type"}, integers("fft_length")}},
    {"fma", {Version(1, 24)}},
    {"gather", {first, {1, 1}}, {gatherDimensions, integers("slice_sizes"), sorted}},
    {"get_dimension_size", {first}, {Field("dimension")}},
    {"get_tuple_element", {first}, {Field("index")}},
    {"infeed", {first}, {optional("infeed_config", EmptyString), optional("layout", EmptyArray)}},
    {"iota", {first}, {Field("iota_dimension")}},
    {"log", {first, {1, 10}}, {accuracy({1, 10})}},
    {"log2", {Version(1, 23)}, {accuracy({1, 23})}},
    {"log_plus_one", {first, {1, 10}}, {accuracy({1, 10})}},
    {"logistic", {first, {1, 10}}, {accuracy({1, 10})}},
    {"map", {first}, {integers("dimensions")}},
    {"outfeed", {first}, {optional("outfeed_config", EmptyString)}},
    {"pad", {first},
     {integers("edge_padding_low"), integers("edge_padding_high"), integers("interior_padding")}},
    {"recv", {first, {1, 12}}, transfer},
    {"reduce", {first}, {integers("dimensions")}, {promotion}},
    {"reduce_precision", {first}, {Field("exponent_bits"), Field("mantissa_bits")}},
    {"reduce_scatter", {first}, {{"scatter_dimension"}, groups, channelId, globalIds}, {promotion}},
    {"reduce_window", {first},
     {integers("window_dimensions"), strides, integers("base_dilations", Ones),
      integers("window_dilations", Ones), padding},
     {promotion}},
    {"reverse", {first}, {integers("dimensions")}},
    {"rng", {first}, {Field("rng_distribution")}},
    {"rng_bit_generator", {first}, {Field("rng_algorithm")}},
    {"rsqrt", {first, {1, 10}}, {accuracy({1, 10})}},
    {"scatter", {first, {1, 1}}, {scatterDimensions, sorted, optional("unique_indices", False)},
     {promotion}},
    {"select_and_scatter", {first}, {integers("window_dimensions", EmptyTensor), strides, padding},
     {promotion}},
    {"send", {first, {1, 12}}, transfer},
    {"set_dimension_size", {first}, {Field("dimension")}},
    {"sine", {first, {1, 10}}, {accuracy({1, 10})}},
    {"slice", {first}, {integers("start_indices"), integers("limit_indices"), integers("strides")}},
    {"sort", {first}, {optional("dimension", MinusOne), optional("is_stable", False)}},
    {"sqrt", {first, {1, 10}}, {accuracy({1, 10})}},
    {"tan", {{1, 4}, {1, 10}}, {accuracy({1, 10})}},
    {"tanh", {first, {1, 10}}, {accuracy({1, 10})}},
    {"torch_index_select", {first}, {Field("dim"), Field("batch_dims")}},
    {"transpose", {first}, {integers("permutation")}},
    {"triangular_solve", {first}, {{"left_side"}, {"lower"}, {"unit_diagonal"}, {"transpose_a"}}},
    {"unary_einsum", {first}, {Field("einsum_config")}},
  };
  // clang-format on
}

WireOp makeRevision(const OpRow &row, unsigned index) {
  WireOp op{&row, row.name.contains('.') ? row.name.str() : ("stablehlo." + row.name).str()};
  op.wireName = (StringRef(op.opName).split('.').second + "_v" + Twine(index + 1)).str();
  for (const Field &field : row.fields) {
    for (const Slot &slot : field.slots) {
      if (slot.since <= row.revisions[index] && row.revisions[index] < slot.removed)
        op.layout.push_back({slot.name, op.slotsInRow, field.kind});
      ++op.slotsInRow;
    }
  }
  llvm::sort(op.layout, [](const auto &a, const auto &b) { return a.name < b.name; });
  return op;
}

struct Index {
  Index() {
    for (const OpRow &row : rows) {
      for (const Field &field : row.fields)
        if (field.slots.size() > members[field.kind].size())
          members[field.kind] = field.slots;
      for (unsigned index = 0; index < row.revisions.size(); ++index) {
        WireOp op = makeRevision(row, index);
        byWireName[op.wireName] = op;
        byOpName[op.opName].push_back(op);
      }
    }
  }

  std::vector<OpRow> rows = makeRows();
  DenseMap<Kind, ArrayRef<Slot>> members;
  llvm::StringMap<WireOp> byWireName;
  llvm::StringMap<std::vector<WireOp>> byOpName;
};

const Index &theIndex() {
  static const Index index;
  return index;
}

} // namespace

bool usesTypedFfi(Operation *op) {
  auto api = op->getAttrOfType<stablehlo::CustomCallApiVersionAttr>("api_version");
  return op->hasAttrOfType<DictionaryAttr>("backend_config") ||
         (api && api.getValue() == stablehlo::CustomCallApiVersion::API_VERSION_TYPED_FFI);
}

ArrayRef<Slot> membersOf(Kind kind) { return theIndex().members.at(kind); }

const WireOp *findWireOp(StringRef wireName) {
  auto found = theIndex().byWireName.find(wireName);
  return found == theIndex().byWireName.end() ? nullptr : &found->second;
}

const WireOp *findWireOp(OperationName name, Version target) {
  auto found = theIndex().byOpName.find(name.getStringRef());
  if (found == theIndex().byOpName.end())
    return nullptr;
  const std::vector<Version> &revisions = found->second.front().row->revisions;
  size_t released = llvm::upper_bound(revisions, target) - revisions.begin();
  return &found->second[std::max<size_t>(released, 1) - 1];
}

} // namespace hlokit::portable
