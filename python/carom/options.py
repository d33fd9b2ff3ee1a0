"""The keywords of a simulation, and their way to the engine."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from . import _native

Table = Mapping[str, Any]
Keywords = list[tuple[str, str | None]]


class EngineOptions(TypedDict, total=False):
    """How a simulation is computed. None of these changes its result."""

    backend: str | None
    adapter: int | str | None
    threads: int | None
    step: float | None


class Settings(TypedDict, total=False):
    """The box and its laws. `Simulation` has a property for each."""

    box: ArrayLike
    periodic: bool | Sequence[bool]
    gravity: float
    restitution: float
    wall_restitution: float
    friction: float
    wall_friction: float
    tangential_restitution: float
    inertia: float
    collapse_guard: float
    seed: int
    walls: bool | Mapping[str, Table]
    obstacles: Sequence[Table]
    pairs: Sequence[Table]
    thermostat: Table | None
    growth: Table | None


class ArrayOptions(Settings, EngineOptions, total=False):
    """The keywords of `Simulation.from_arrays`."""


class SceneOptions(ArrayOptions, total=False):
    """The keywords of `Simulation`: the command's options, and all settings."""

    balls: float
    area_fraction: float
    aspect: float
    frame: int
    radius: float


SIDES = ("left", "right", "bottom", "top")
COMMAND_OPTIONS = frozenset(_native.keywords())


def check_names(given: Collection[str], known: Collection[str]) -> None:
    """Refuses an unknown keyword, as a function with a fixed list of them would."""
    for name in given:
        if name not in known:
            hint = "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(name, known, 1))
            raise TypeError(f"unexpected keyword argument {name!r}{hint}")


def is_flag(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def as_typed(options: Mapping[str, Any]) -> Keywords:
    """Options as they would be typed. A float's digits read back exactly."""
    typed: Keywords = []
    for name, value in plain(options).items():
        if name in ("periodic", "walls") and is_flag(value):
            typed.append(("periodic" if value == (name == "periodic") else "walls", None))
        elif value is not None:
            typed.append((name, ",".join(map(str, value)) if isinstance(value, list) else str(value)))
    return list(dict.fromkeys(typed))


def plain(value: Any) -> Any:
    """The value in Python's own numbers, lists and dictionaries."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def frozen(value: Any) -> Any:
    """The value without its empty keys, and such that a write, which would be lost, raises."""
    if isinstance(value, dict):
        return MappingProxyType({key: frozen(item) for key, item in value.items() if item is not None})
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def read_setting(engine: _native.Engine, name: str) -> Any:
    value = engine.setting({"box": "size", "pairs": "pair_restitutions"}.get(name, name))
    if name == "walls":
        for piston in filter(None, (wall["piston"] for wall in value)):
            piston.setdefault("start", 0.0)
        periodic = engine.setting("periodic")
        value = {side: value[index] for index, side in enumerate(SIDES) if not periodic[index // 2]}
    elif name == "pairs":
        names = engine.species()
        value = [pair | {"species": [names[index] for index in pair["species"]]} for pair in value]
    return frozen(value)


def world_fields(
    settings: Mapping[str, Any], species: Sequence[str], time: float, restitution: float
) -> dict[str, Any]:
    """Settings under the names and in the forms of the engine's world. `restitution` is the world's current one."""
    fields: dict[str, Any] = plain(settings)
    if is_flag(fields.get("walls")):
        periodic = not fields.pop("walls")
        if fields.setdefault("periodic", periodic) != periodic:
            raise ValueError("`walls` and `periodic` contradict each other")
    if "box" in fields:
        fields["size"] = fields.pop("box")
    for name in fields.keys() & {"size", "periodic"}:
        if not isinstance(fields[name], list):
            fields[name] = [fields[name]] * 2
    if "walls" in fields:
        walls = dict(fields["walls"])
        if unknown := walls.keys() - SIDES:
            raise ValueError(f"there is no wall {unknown.pop()!r}; the walls are {', '.join(SIDES)}")
        for wall in walls.values():
            if isinstance(wall, dict) and isinstance(wall.get("piston"), dict):
                wall["piston"].setdefault("start", time)
        fields["walls"] = [walls.get(side, {}) for side in SIDES]
    if "pairs" in fields:
        indices = {name: index for index, name in enumerate(species)}
        pairs = fields["pair_restitutions"] = [dict(pair) for pair in fields.pop("pairs")]
        for pair in pairs:
            names = [str(name) for name in pair.get("species", ())]
            if unknown := set(names) - indices.keys():
                raise ValueError(f"there is no species {unknown.pop()!r}")
            pair["species"] = [indices[name] for name in names]
            if not pair.keys() & {"restitution", "friction"}:
                raise ValueError(f"the pair {names} needs a `restitution` or a `friction`")
            pair.setdefault("restitution", fields.get("restitution", restitution))
    return fields
