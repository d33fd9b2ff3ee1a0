"""Turns what users pass into the columns that the engine takes, and its columns into arrays."""

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# The type of each column's rows.
ROWS: dict[str, np.dtype[Any]] = {
    "ids": np.dtype(np.int64),
    "positions": np.dtype((np.float64, (2,))),
    "unwrapped_positions": np.dtype((np.float64, (2,))),
    "images": np.dtype((np.int32, (2,))),
    "velocities": np.dtype((np.float64, (2,))),
    "spins": np.dtype(np.float64),
    "radii": np.dtype(np.float64),
    "masses": np.dtype(np.float64),
    "species": np.dtype(np.uint16),
    "colors": np.dtype((np.uint8, (3,))),
}


class Columns(TypedDict):
    """Some columns of `count` balls. The column `species` holds indices into `names`."""

    count: int
    names: list[str]
    columns: list[tuple[str, bytes]]


def read(engine: _native.Engine, name: str) -> NDArray[Any]:
    """One value for each ball, read-only."""
    values = np.frombuffer(engine.column(name), ROWS[name])
    if name == "species":
        values = np.array(engine.species(), dtype=str)[values]
        values.flags.writeable = False
    return values


def _numbers(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "fiuO":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    array = array.astype(np.float64, copy=False)
    finite = np.isfinite(array)
    if not finite.all():
        index = np.argwhere(~finite)[0].tolist()
        raise ValueError(f"{name}{index or ''} is {array[tuple(index)]}: it must be finite")
    return array


def _for_each(name: str, array: NDArray[Any], count: int, row: tuple[int, ...] = ()) -> bytes:
    """Takes a row for each ball, or one for all."""
    shape = (count, *row)
    if array.shape != shape:
        if array.shape not in (row, ()) and (count or array.size):
            raise ValueError(f"{name} must have the shape {shape}, or {row} for all balls alike, not {array.shape}")
        array = np.broadcast_to(array, shape) if count else array[..., None][:0]
    return array.tobytes()


def _distinct(array: NDArray[Any]) -> tuple[list[str], NDArray[np.uint32]]:
    """The texts in the order of their first use, and the index of each item among them."""
    texts, firsts, indices = np.unique(array.astype(str), return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return texts[order].tolist(), np.argsort(order)[indices].reshape(array.shape).astype(np.uint32)


def _colors(values: ArrayLike) -> NDArray[np.uint8]:
    array = np.asarray(values)
    if array.dtype.kind in "UOT":
        names, indices = _distinct(array)
        return np.array([_native.parse_color(name) for name in names], np.uint8).reshape(-1, 3)[indices]
    # Matplotlib's colour maps give shares of 1, and an opacity.
    channels = _numbers("colors", array) * (255 if array.dtype.kind == "f" else 1)
    if channels.size and (channels.shape[-1:] not in ((3,), (4,)) or channels.min() < 0 or channels.max() > 255):
        raise ValueError("colors must be names, or red, green and blue as floats up to 1 or integers up to 255")
    return np.round(channels[..., :3]).astype(np.uint8)


def columns(count: int, **given: ArrayLike | None) -> Columns:
    """Checks each column that is given, and repeats a single value for all balls."""
    packed: Columns = {"count": count, "names": [], "columns": []}
    array: NDArray[Any]
    for name, values in given.items():
        if values is None:
            continue
        if name == "species":
            packed["names"], array = _distinct(np.asarray(values))
        else:
            array = _colors(values) if name == "colors" else _numbers(name, values)
        packed["columns"].append((name, _for_each(name, array, count, ROWS[name].shape)))
    return packed


def new_balls(positions: ArrayLike, **others: ArrayLike | None) -> Columns:
    """The columns of as many balls as there are positions."""
    places = _numbers("positions", positions)
    if places.shape not in ((0,), (2,)) and places.shape[1:] != (2,):
        raise ValueError(f"positions must have the shape (balls, 2), not {places.shape}")
    return columns(places.size // 2, positions=places.reshape(-1, 2), **others)


def chosen_ids(which: ArrayLike, all_ids: Callable[[], Integers]) -> bytes:
    """Takes ids, or a mask over the balls."""
    array = np.asarray(list(which) if isinstance(which, set | frozenset) else which)
    if array.dtype == bool:
        ids = all_ids()
        if array.shape != ids.shape:
            raise ValueError(f"a mask must have the shape {ids.shape}, not {array.shape}")
        array = ids[array]
    elif array.size and array.dtype.kind not in "iu":
        raise TypeError(f"ids must be integers, not {array.dtype}")
    impossible = array[(array < 0) | (array > np.iinfo(np.uint32).max)]
    if impossible.size:
        raise KeyError(int(impossible[0]))
    return np.unique(array).astype(np.uint32).tobytes()


def count(name: str, value: float) -> int:
    """A whole number, which may be written as 1e6."""
    if not 0 <= value < 2**63 or value != int(value):
        raise ValueError(f"{name} is {value}: it must be a whole number, 0 or more")
    return int(value)
