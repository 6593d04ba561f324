"""The progress bar."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
_PATIENCE = 1.0  # seconds


def progress(items: Sequence[T], doing: str, unit: str = "pair") -> Iterator[T]:
    """Show a bar in a notebook or a terminal, once the work proves slow."""
    started = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - started > _PATIENCE:
            from tqdm.auto import tqdm

            yield from tqdm(
                items[done:],
                doing,
                len(items),
                leave=False,
                disable=None,
                initial=done,
                unit=unit,
            )
            return
        yield item
