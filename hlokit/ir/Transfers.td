include "hlokit/ir/Base.td"

def CreateTokenOp : StableHloOp<"create_token", "A token that waits for nothing", [Pure]> {
  let description = "Deprecated in favour of an `after_all` without operands.";
  let results = (outs Token:$output);
  let assemblyFormat = "attr-dict `:` type(results)";
  let hasVerifier = 0;
}

def AfterAllOp : StableHloOp<"after_all", "A token that waits for all the given ones", [Pure]> {
  let arguments = (ins Variadic<Token>:$inputs);
  let results = (outs Token:$result);
  let assemblyFormat = [{
    $inputs attr-dict `:` custom<VariadicSameType>(ref($inputs), type($inputs), type($result))
  }];
  let hasVerifier = 0;
}

def ReceivedValue : AnyTypeOf<[Static<AnyHloTensor>, Token], "statically shaped tensor or token">;

def InfeedOp : StableHloOp<"infeed", "Reads tensors from the host's queue", [Communicates]> {
  let description = "The last result is a token. `layout` has a dimension order for each other one.";
  let arguments = (ins Token:$token, DefaultValuedStrAttr<StrAttr, "">:$infeed_config,
                       OptionalAttr<ArrayAttr>:$layout);
  let results = (outs Variadic<ReceivedValue>);
}

def OutfeedOp : StableHloOp<"outfeed", "Writes tensors to the host's queue", [Communicates]> {
  let arguments = (ins Variadic<AnyHloTensor>:$inputs, Token:$token,
                       DefaultValuedStrAttr<StrAttr, "">:$outfeed_config);
  let results = (outs Token:$result);
  let hasVerifier = 0;
}

def SendOp : StableHloOp<"send", "Sends tensors over a channel", [Communicates]> {
  let description = "The channel's type is 1 between devices, and 2 for a transfer to the host.";
  let arguments = (ins Variadic<AnyHloTensor>:$inputs, Token:$token,
                       ChannelHandleAttr:$channel_handle,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$is_host_transfer,
                       OptionalAttr<I64ElementsAttr>:$source_target_pairs);
  let results = (outs Token:$result);
}

def RecvOp : StableHloOp<"recv", "Receives tensors from a channel", [Communicates]> {
  let description = [{
    The last result is a token. The channel's type is 1 between devices, and 3 for a transfer from
    the host.
  }];
  let arguments = (ins Token:$token, ChannelHandleAttr:$channel_handle,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$is_host_transfer,
                       OptionalAttr<I64ElementsAttr>:$source_target_pairs);
  let results = (outs Variadic<ReceivedValue>);
}
