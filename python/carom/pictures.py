"""Pictures and films that a notebook shows."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from ._arrays import count
from .options import check_names

# A GIF counts in hundredths of a second, and players slow down a frame of less than two.
MOST_FPS = 50
MOST_PIXELS = 8192


class Style(TypedDict, total=False):
    """How balls are drawn. What is left out is as the scene asks."""

    color: str
    arrows: bool
    trails: bool
    theme: str


class Look(NamedTuple):
    view: dict[str, Any]
    size: list[int]
    light: bool


def look(view: dict[str, Any], box: tuple[float, float], size: int | Sequence[int], style: Style) -> Look:
    """The scene's `view` in this style. A single size is that of the longer side."""
    check_names(style, Style.__annotations__)
    theme = style.get("theme", "dark")
    if theme not in ("dark", "light"):
        raise ValueError(f"the theme is {theme!r}: it must be 'dark' or 'light'")
    sides = np.ceil(np.multiply(size, np.divide(box, max(box))) if np.ndim(size) == 0 else size)
    if sides.shape != (2,) or not 1 <= sides.min() <= sides.max() <= MOST_PIXELS:
        raise ValueError(f"the size is {size}: it must be one or two numbers of pixels, from 1 to {MOST_PIXELS}")
    asked = {"arrows": style.get("arrows"), "trails": style.get("trails")}
    overlays = [name for name, on in asked.items() if (name in view.get("overlays", ()) if on is None else on)]
    view = view | {"overlays": overlays, "color": style.get("color", view["color"])}
    if asked["trails"] is False:
        view["trace"] = []
    return Look(view, sides.astype(int).tolist(), theme == "light")


def frame_rate(fps: int) -> int:
    if not 1 <= count("fps", fps) <= MOST_FPS:
        raise ValueError(f"fps is {fps}: it must be from 1 to {MOST_FPS}")
    return int(fps)


def _write(path: str | os.PathLike[str], suffix: str, data: bytes) -> None:
    if Path(path).suffix.lower() != suffix:
        raise ValueError(f"{path}: this is saved as {suffix}")
    Path(path).write_bytes(data)


@dataclass(frozen=True, eq=False)
class Picture:
    """A still. `pixels` has rows of red, green, blue and opacity, from the top, as `imshow` takes them."""

    pixels: NDArray[np.uint8] = field(repr=False)
    png: bytes = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .png file."""
        _write(path, ".png", self.png)

    def _repr_png_(self) -> bytes:
        return self.png


@dataclass(frozen=True)
class Animation:
    """A film, as a GIF that loops."""

    gif: bytes = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .gif file."""
        _write(path, ".gif", self.gif)

    def _repr_html_(self) -> str:
        return f'<img alt="Balls in motion" src="data:image/gif;base64,{base64.b64encode(self.gif).decode()}">'
