"""Refuses a PyTorch whose private parts may differ from those that the exporter calls."""

import torch

SUPPORTED = (2, 13), (2, 14)
"""From the first up to, but without, the second. pyproject.toml says the same."""


def check_version(version: str) -> None:
    first, limit = SUPPORTED
    if not first <= tuple(map(int, version.split(".")[:2])) < limit:
        wanted = "torch>={}.{},<{}.{}".format(*first, *limit)
        raise ImportError(
            f"hlokit.torch calls private parts of torch.export, and does not know those of PyTorch {version};"
            f" run: pip install '{wanted}'"
        )


check_version(torch.__version__)
