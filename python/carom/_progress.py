"""A progress bar for a terminal or a notebook."""

import sys
import threading
import time
from collections.abc import Callable
from typing import TextIO

Progress = bool | Callable[[float, int], object] | None

# In seconds: when a run counts as long, and how often a notebook can take a new line.
DELAY = 1.0
REDRAW = 0.2
WIDTH = 30


def _audience() -> TextIO | None:
    """Where someone is watching, unless this is one of many workers."""
    pools = sys.modules.get("multiprocessing")
    if threading.current_thread() is not threading.main_thread() or (pools and pools.parent_process()):
        return None
    # A notebook shows stderr as an error.
    if type(sys.stdout).__module__.startswith("ipykernel"):
        return sys.stdout
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None


class Bar:
    """Gives the function that the engine calls with its progress, and clears the line at the end."""

    __slots__ = ("_drawn", "_due", "_out", "_start", "_wanted")

    def __init__(self, wanted: Progress) -> None:
        self._wanted = wanted
        self._start = time.monotonic()
        self._due = 0.0 if wanted else DELAY
        self._drawn = 0
        self._out: TextIO | None = None

    def __enter__(self) -> Callable[[float, int], object] | None:
        if callable(self._wanted):
            return self._wanted
        return self._draw if self._wanted is None or self._wanted else None

    def __exit__(self, *_: object) -> None:
        if self._out:
            print(f"\r{' ' * self._drawn}\r", end="", file=self._out, flush=True)

    def _draw(self, share: float, collisions: int) -> None:
        elapsed = time.monotonic() - self._start
        if elapsed < self._due:
            return
        self._due = elapsed + REDRAW
        self._out = _audience() or (sys.stderr if self._wanted else None)
        if self._out:
            left = f"  {elapsed * (1 - share) / share:,.0f} s left" if share else ""
            line = f"[{'#' * round(share * WIDTH):-<{WIDTH}}] {share:4.0%}  {collisions:,} collisions{left}"
            self._drawn = max(self._drawn, len(line))
            print(f"\r{line:{self._drawn}}", end="", file=self._out, flush=True)
