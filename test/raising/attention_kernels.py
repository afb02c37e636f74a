"""What back ends compute for their attention composites. They know nothing of empty rows."""

import numpy as np
from definitions import softmax


def attention(q, k, v, mask=None, *, scale, logit_cap=None):
    with np.errstate(all="ignore"):
        keys, values = (np.repeat(x.astype(float), q.shape[1] // x.shape[1], 1) for x in (k, v))
        scores = scale * q.astype(float) @ keys.swapaxes(2, 3)
        if logit_cap:
            scores = logit_cap * np.tanh(scores / logit_cap)
        if mask is not None:
            scores += np.where(mask, 0, -np.inf) if mask.dtype == bool else mask.astype(float)
        return (softmax(scores, -1) @ values).astype(q.dtype)


def check_operands(k, v, masks):
    assert k.shape == v.shape
    assert all(mask.dtype != bool and mask.shape[3] == k.shape[2] for mask in masks)


def odml_attention(q, k, v, *masks, **attributes):
    q, k, v = (x.swapaxes(1, 2) for x in (q, k, v))
    check_operands(k, v, masks)
    return attention(q, k, v, *masks, **attributes).swapaxes(1, 2)


def tenstorrent_attention(q, k, v, *masks, scale, is_causal=True):
    check_operands(k, v, masks)
    if is_causal:
        assert q.shape[2] == k.shape[2] and not masks
        masks = [np.tri(q.shape[2], dtype=bool)]
    return attention(q, k, v, *masks, scale=scale)
