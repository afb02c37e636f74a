"""Progress bars for long steps."""

from tqdm import tqdm


def progress(title: str, total: int, unit: str) -> tqdm:
    """A bar that shows only on a terminal, and is wiped when its step ends."""
    return tqdm(desc=title, total=total, unit=unit, unit_scale=unit == "B", disable=None, leave=False)
