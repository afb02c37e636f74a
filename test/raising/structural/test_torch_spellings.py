"""The structural operations in exports from PyTorch."""

import numpy as np
import torch
import torch.ao.quantization.fx._decomposed
import torch.nn.functional as F
from hlokit.torch import StableHLOExportOptions, exported_program_to_stablehlo
from structural_checks import floats, names, raised_soundly, tied

QUANTIZED = torch.ops.quantized_decomposed


class Everything(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding(9, 4)
        self.register_buffer("scales", torch.linspace(0.1, 0.2, 12))
        self.register_buffer("zeros", torch.arange(12))

    def forward(self, image, rows, cache, ids, at):
        per_tensor, per_channel = (0.03, 5, -128, 127, torch.int8), (self.scales, self.zeros, 1, 0, 255, torch.uint8)
        return (
            self.table(ids),
            cache.index_copy(2, at, image[:, :, :2]),
            torch.ops.aten.index_put(cache, [None, None, at], image[:, :, 2:4]),
            F.interpolate(image, scale_factor=2),
            F.interpolate(image, (9, 5), mode="nearest-exact"),
            F.interpolate(image, (9, 14), mode="bilinear"),
            F.interpolate(image * 2, (4, 7), mode="bilinear", align_corners=True),
            F.interpolate(image[:, 0], 11, mode="linear"),
            F.avg_pool2d(image, 3, 2, 1, count_include_pad=False),
            F.avg_pool2d(image, 3, 2, ceil_mode=True),
            F.adaptive_avg_pool2d(image, 2),
            *rows.topk(3),
            image.topk(2, 2).values,
            rows.argmax(-1),
            *image.max(1),
            QUANTIZED.dequantize_per_tensor(QUANTIZED.quantize_per_tensor(rows.float(), *per_tensor), *per_tensor),
            QUANTIZED.dequantize_per_channel(QUANTIZED.quantize_per_channel(rows.float(), *per_channel), *per_channel),
            torch.fake_quantize_per_tensor_affine(rows[0], 0.5, 3, 0, 15),
            # Near misses.
            F.interpolate(image + 1, (3, 2), mode="bicubic"),
            F.avg_pool2d(image, 2, divisor_override=3),
            rows.topk(2, largest=False).indices,
            rows.argmin(-1),
        )


def test_everything_is_raised_in_bf16_with_a_dynamic_batch():
    arrays = floats(3, 2, 6, 4), tied(3, 12), floats(3, 2, 8, 4)
    indices = np.int64([[1, 8], [0, 3], [3, 3]]), np.int64([6, 2])
    inputs = *(x.astype("bfloat16") for x in arrays), *indices
    tensors = *(torch.from_numpy(x).bfloat16() for x in arrays), *map(torch.from_numpy, indices)
    batch = {0: torch.export.Dim("batch", min=2)}
    exported = torch.export.export(Everything(), tensors, dynamic_shapes=(batch, batch, batch, batch, None))
    module = exported_program_to_stablehlo(exported, StableHLOExportOptions(weights_as_constants=True)).get_module()
    raised = raised_soundly(module, inputs)
    expected = {"embedding": 1, "cache_update": 2, "resize": 5, "avg_pool": 3, "top_k": 2, "argmax": 2}
    assert names(raised) == expected | {"quantize": 3, "dequantize": 3}
    # A guard has checked the indices, so they need no clamp.
    (lookup,) = (op for op in raised.ops() if op.attributes.get("name") == "hlokit.embedding")
    assert lookup.operands[1].owner is None
