"""What runs give back."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Floats, Integers
from .options import SIDES

LEFT: Final = -1
RIGHT: Final = -2
BOTTOM: Final = -3
TOP: Final = -4

EVENT = np.dtype([("time", "f8"), ("a", "i4"), ("b", "i4"), ("x", "f8"), ("y", "f8"), ("impulse", "f8")])
_MOVEMENTS = [f"{part}_{who}_{when}" for when in ("before", "after") for who in "ab" for part in ("vx", "vy", "spin")]
EVENT_WITH_VELOCITIES = np.dtype(EVENT.descr + [(name, "f8") for name in ("nx", "ny", *_MOVEMENTS)])


def obstacle(index: int) -> int:
    """What the column `b` of the events holds for this obstacle, as it holds `LEFT` to `TOP` for the walls."""
    return TOP - 1 - index


def partner_names(partners: str | int | Iterable[str | int]) -> list[str]:
    """Names, ids and the codes of boundaries, as the collision log writes them."""

    def name(partner: str | int) -> str:
        if isinstance(partner, str) or operator.index(partner) >= 0:
            return str(partner)
        return SIDES[LEFT - partner] if partner >= TOP else f"obstacle-{obstacle(0) - partner}"

    names = [name(each) for each in ([partners] if isinstance(partners, str | int | np.integer) else partners)]
    if not names:
        raise ValueError("`events` names no partner; it takes True for all")
    return names


class Average(NamedTuple):
    """A mean over time with its standard error, and two reasons to doubt them."""

    mean: float
    error: float
    still_drifting: bool
    too_short: bool


class Summary(Mapping[str, Any]):
    """The result of a run. The keys of `carom run --json` are its attributes, and its items.

    `pandas.DataFrame` takes a list of summaries.
    """

    backend: str
    balls: int
    area_fraction: float
    time: float
    ball_collisions: int
    wall_collisions: int
    kinetic_energy: float
    energy_drift: float
    temperature: float
    max_overlap: float
    state_hash: str
    seconds: float
    collisions_per_second: float

    def __init__(self, findings: _native.Findings) -> None:
        self._findings = findings

    @cached_property
    def _values(self) -> dict[str, Any]:
        return self._findings.summary()

    @cached_property
    def events(self) -> NDArray[np.void] | None:
        """The collisions that `events` asked for, in order, with the fields `time, a, b, x, y, impulse`.

        `a` is a ball's id. `b` is a higher id, or below 0 for a boundary: `LEFT` to `TOP`, or an `obstacle`.
        """
        rows = self._findings.events
        return None if rows is None else np.asarray(rows).view(EVENT_WITH_VELOCITIES if rows.has_velocities else EVENT)

    @cached_property
    def tables(self) -> dict[str, dict[str, Floats]]:
        """What `measure` asked for, by the names of the command's files. `pandas.DataFrame` takes each."""
        return {
            name: {heading: np.frombuffer(values).copy() for heading, values in columns}
            for name, columns in self._findings.tables()
        }

    @cached_property
    def averages(self) -> dict[str, Average]:
        """The mean of each column of the measurements `series` and `psi6`."""
        return {row[0]: Average(*row[1:]) for row in self._findings.averages()}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._values:
            raise AttributeError(f"the summary has no {name!r}", name=name, obj=self)
        return self._values[name]

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._values]

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("_values", "events", "tables", "averages")}

    def __repr__(self) -> str:
        return "\n".join(f"{key:22} {value}" for key, value in self.items() if value is not None)


@dataclass(frozen=True, eq=False)
class Frame:
    """The balls at one time, as `Simulation` gives them. freud takes a frame as a system."""

    time: float
    box: tuple[float, float]
    ids: Integers = field(repr=False)
    positions: Floats = field(repr=False)
    images: NDArray[np.int32] = field(repr=False)
    velocities: Floats = field(repr=False)
    spins: Floats = field(repr=False)
    radii: Floats = field(repr=False)
    masses: Floats = field(repr=False)
    species: NDArray[np.str_] = field(repr=False)

    @property
    def unwrapped_positions(self) -> Floats:
        """The positions, had they never been brought back into a periodic box."""
        return np.asarray(self.positions + self.images * self.box)

    @property
    def points(self) -> Floats:
        """The positions as freud counts them: from the middle of the box, and with z = 0."""
        return np.column_stack([self.positions - np.array(self.box) / 2, np.zeros(len(self.ids))])
