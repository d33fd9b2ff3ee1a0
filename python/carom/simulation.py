"""The simulation."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, pictures
from ._arrays import Floats, Integers
from ._native import Engine, SimulationError
from ._progress import Bar, Progress
from ._warnings import warn
from .options import (
    COMMAND_OPTIONS,
    ArrayOptions,
    EngineOptions,
    SceneOptions,
    Settings,
    Table,
    as_typed,
    check_names,
    is_flag,
    read_setting,
    world_fields,
)
from .pictures import Animation, Picture, Style
from .results import Frame, Summary, partner_names

FilePath = str | os.PathLike[str]
Value = TypeVar("Value")
Given = TypeVar("Given")


class _Property(Generic[Value]):
    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def read(self, engine: Engine) -> Any:
        raise NotImplementedError

    @overload
    def __get__(self, simulation: None, owner: type) -> Self: ...
    @overload
    def __get__(self, simulation: "Simulation", owner: type) -> Value: ...
    def __get__(self, simulation: "Simulation | None", owner: type) -> Any:
        return self if simulation is None else self.read(simulation._engine)


class _Column(_Property[Value]):
    """An array with a row for each ball, which is replaced as a whole."""

    def read(self, engine: Engine) -> Any:
        return _arrays.read(engine, self.name)

    def __set__(self, simulation: "Simulation", values: ArrayLike) -> None:
        if values is None:
            raise TypeError(f"{self.name} cannot be None")
        simulation._engine.put(_arrays.columns(len(simulation), **{self.name: values}))


class _Setting(_Property[Value], Generic[Value, Given]):
    """A part of the world."""

    def read(self, engine: Engine) -> Any:
        return read_setting(engine, self.name)

    def __set__(self, simulation: "Simulation", value: Given) -> None:
        changes: Any = {self.name: value}
        simulation.change(**changes)


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def _engine_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in EngineOptions.__annotations__}


class Simulation:
    """Balls in motion.

    `scene` is a built-in name, or the path of a scene file, a ball file or a checkpoint. The keywords are the options
    of `carom run` for the scene and the engine, such as `balls`, `area_fraction`, `seed`, `backend` and `threads`,
    and the settings of `change`.

    Arrays have a row for each ball, in the order of `ids`. They are read-only copies: to change the balls, assign a
    whole array. A change that is refused changes nothing. A simulation can be pickled, and goes on with the same bits.
    """

    __slots__ = ("__weakref__", "_engine", "_options")
    _engine: Engine
    _options: dict[str, Any]

    def __init__(self, scene: FilePath = "classic", **options: Unpack[SceneOptions]) -> None:
        self._load(os.fspath(scene), None, options)

    @classmethod
    def from_toml(cls, text: str, **options: Unpack[SceneOptions]) -> Self:
        """From the text of a scene file, with the keywords of `Simulation`."""
        check_names(options, SceneOptions.__annotations__.keys() - {"frame", "radius"})
        simulation = cls.__new__(cls)
        simulation._load("scene.toml", text, options)
        return simulation

    def _load(self, name: str, text: str | None, options: Mapping[str, Any]) -> None:
        check_names(options, COMMAND_OPTIONS.union(Settings.__annotations__))
        # The command has these two only as flags.
        later = {
            key: value
            for key, value in options.items()
            if key not in COMMAND_OPTIONS or (key in ("periodic", "walls") and not is_flag(value))
            if value is not None or key in ("thermostat", "growth")
        }
        self._options = _engine_options(options)
        self._engine = Engine.load(name, text, as_typed({key: options[key] for key in options if key not in later}))
        if later:
            self.change(**later)

    @classmethod
    def from_arrays(
        cls,
        positions: ArrayLike,
        velocities: ArrayLike = 0,
        radii: ArrayLike = 0.5,
        masses: ArrayLike = 1,
        *,
        spins: ArrayLike = 0,
        species: ArrayLike = "ball",
        colors: ArrayLike | None = None,
        **options: Unpack[ArrayOptions],
    ) -> Self:
        """From balls in the box from (0, 0) to `box`, which has walls unless it is `periodic`.

        Each argument after `positions` has a row for each ball, or one for all. The keywords are the settings of
        `change`, and the engine's options. Balls that overlap, or lie beyond a wall, are a `ValueError`.
        """
        check_names(options, ArrayOptions.__annotations__)
        if "box" not in options:
            raise TypeError("from_arrays() needs the keyword argument 'box'")
        balls = _arrays.new_balls(
            positions, velocities=velocities, radii=radii, masses=masses, spins=spins, species=species, colors=colors
        )
        engine_options = _engine_options(options)
        settings = {name: value for name, value in options.items() if name not in engine_options}
        fields = world_fields(settings, balls["names"], time=0, restitution=1)
        engine = Engine.of_balls(balls, fields, as_typed(engine_options))
        return cls._around(engine, engine_options)

    @classmethod
    def _around(cls, engine: Engine, options: dict[str, Any]) -> Self:
        simulation = cls.__new__(cls)
        simulation._engine = engine
        simulation._options = options
        return simulation

    # Running

    def run(
        self,
        time: float | None = None,
        *,
        collisions: float | None = None,
        warmup: float | None = None,
        events: bool | str | int | Iterable[str | int] = False,
        events_velocities: bool = False,
        measure: str | Iterable[str] = (),
        samples: int | None = None,
        bins: int | Sequence[int] | None = None,
        out: FilePath | Iterable[FilePath] = (),
        every: float | None = None,
        per_decade: int | None = None,
        progress: Progress = None,
    ) -> Summary:
        """Runs on for this `time`, or for so many `collisions` between balls, as `carom run` does.

        Args:
            warmup: How long to run first, left out of all results.
            events: Whether to collect the collisions, for `Summary.events`. Or else whose to collect: ids of balls,
                boundaries such as "left" and "obstacle-7", or all "balls", "walls" or "obstacles".
            events_velocities: Whether those have the normal, and the velocities and spins before and after.
            measure: What goes into `Summary.tables`: "series", "speeds", "profile", "gr", "msd", "vacf", "psi6",
                "fields".
            samples: How often to sample those.
            bins: The columns and rows of the fields.
            out: Files for the final state, or with `every` for a frame each time that so much time has passed.
                A later run of this simulation appends to such a trajectory.
            per_decade: Spaces those frames logarithmically, so many to a factor of ten.
            progress: Whether to show a bar; by default on long runs in a terminal or a notebook. Or else a function,
                which is called with the share that is done and the count of collisions.

        Raises:
            KeyboardInterrupt: On Ctrl-C. The simulation stands where it was stopped, and can go on.
            SimulationError: If the run cannot reach its end. Its `summary` describes the run up to then.
        """
        measured = _listed(measure)
        more = None
        if measured or bins is not None or (warmup, samples, every, per_decade) != (None,) * 4:
            more = {
                "measure": measured,
                "bins": bins if bins is None else np.broadcast_to(bins, 2).tolist(),
                "warmup": warmup,
                "samples": samples if samples is None else _arrays.count("samples", samples),
                "every": every,
                "per_decade": per_decade,
            }
        log = None
        if events is not None and not is_flag(events):
            log = (partner_names(events), events_velocities)
        elif events or events_velocities:
            log = ([], events_velocities)
        count = None if collisions is None else _arrays.count("collisions", collisions)
        with Bar(progress) as show:
            findings = self._engine.run(time, count, more, _listed(out) if out else (), log, show)
        if failure := findings.failure():
            failure.__dict__["summary"] = Summary(findings)
            raise failure
        return Summary(findings)

    def advance(self, time: float | None = None, *, collisions: float | None = None, progress: Progress = None) -> None:
        """Like `run`, but measures nothing, so that a short step does not cost a pass over all balls."""
        count = None if collisions is None else _arrays.count("collisions", collisions)
        with Bar(progress) as show:
            self._engine.advance(time, count, show)

    def frames(self, time: float, every: float, *, per_decade: int | None = None) -> Iterator[Frame]:
        """Runs on for this `time` as it is iterated, and gives the present and then a frame `every` so often.

        With `per_decade` they are spaced logarithmically. The simulation may be changed between two frames.
        """
        times = self._engine.frame_times(time, every, per_decade)
        end = self.time + time

        def frames() -> Iterator[Frame]:
            for moment in times:
                self._engine.advance_to(moment)
                yield self.frame()
                if self.jammed:
                    return
            self._engine.advance_to(end)

        return frames()

    def frame(self) -> Frame:
        """The balls as they are now."""
        names = ("ids", "positions", "images", "velocities", "spins", "radii", "masses", "species")
        return Frame(self.time, self.box, **{name: _arrays.read(self._engine, name) for name in names})

    # The state

    @property
    def time(self) -> float:
        """The clock."""
        return self._engine.counts()[0]

    def __len__(self) -> int:
        return self._engine.counts()[1]

    @property
    def ball_collisions(self) -> int:
        """Collisions between two balls, since the start."""
        return self._engine.counts()[2]

    @property
    def wall_collisions(self) -> int:
        """Collisions with walls and obstacles, since the start."""
        return self._engine.counts()[3]

    @property
    def state_hash(self) -> str:
        """Of all flights, as in the summary: equal hashes mean equal runs."""
        return f"{self._engine.state_hash():016x}"

    @property
    def jammed(self) -> bool:
        """Whether the balls have grown until they jam. That ends a run, and the clock goes no further."""
        return self._engine.is_jammed()

    @property
    def rattlers(self) -> Integers:
        """The ids of the balls that a jammed packing leaves loose."""
        return np.array(self._engine.rattlers(), np.int64)

    @property
    def backend(self) -> str:
        """The backend that really runs. `copy` can choose another."""
        return self._engine.backend()[0]

    @property
    def adapter(self) -> str | None:
        """The name of the GPU, if one is used."""
        return self._engine.backend()[1]

    # The balls

    @property
    def ids(self) -> Integers:
        """In rising order. They count from 0 without a gap until a ball is removed."""
        return _arrays.read(self._engine, "ids")

    positions = _Column[Floats]("The centres, inside the box. Assigning them starts the `images` anew.")
    velocities = _Column[Floats]("Of the centres.")
    spins = _Column[Floats]("Radians a unit of time, counter-clockwise.")
    radii = _Column[Floats]("Above 0.")
    masses = _Column[Floats]("Above 0.")
    species = _Column[NDArray[np.str_]]("Names.")
    colors = _Column[NDArray[np.uint8]]("Red, green and blue. Names and Matplotlib's floats can be assigned too.")

    @property
    def unwrapped_positions(self) -> Floats:
        """The positions, had they never been brought back into a periodic box."""
        return _arrays.read(self._engine, "unwrapped_positions")

    @property
    def images(self) -> NDArray[np.int32]:
        """How many box lengths lie between `positions` and `unwrapped_positions`."""
        return _arrays.read(self._engine, "images")

    def add(
        self,
        positions: ArrayLike,
        velocities: ArrayLike = 0,
        radii: ArrayLike = 0.5,
        masses: ArrayLike = 1,
        *,
        spins: ArrayLike = 0,
        species: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> Integers:
        """Adds balls as `from_arrays` takes them, by default of the first species. Returns their ids.

        They take the lowest ids that are free. If one has no room, that is a `ValueError`, and none is added.
        """
        if species is None:
            species = [*self._engine.species(), "ball"][0]
        balls = _arrays.new_balls(
            positions, velocities=velocities, radii=radii, masses=masses, spins=spins, species=species, colors=colors
        )
        return np.frombuffer(self._engine.add(balls), np.int64)

    def remove(self, which: ArrayLike) -> None:
        """Removes the balls with these ids, or those where a mask is true. The others keep their ids.

        An id that no ball has is a `KeyError`, and none is removed.
        """
        self._engine.remove(_arrays.chosen_ids(which, lambda: self.ids))

    # The world

    box = _Setting[tuple[float, float], ArrayLike]("Width and height. The balls stay where they are.")
    periodic = _Setting[tuple[bool, bool], bool | Sequence[bool]]("Whether x and y wrap around.")
    gravity = _Setting[float, float]("Acceleration along −y. It needs a floor.")
    restitution = _Setting[float, float]("From 0 to 1. Walls follow it unless they have their own.")
    wall_restitution = _Setting[float, float]("Of walls and obstacles.")
    friction = _Setting[float, float]("Coulomb's coefficient. Walls follow it unless they have their own.")
    wall_friction = _Setting[float, float]("Of walls and obstacles.")
    tangential_restitution = _Setting[float, float]("Of a contact that does not slip, from −1 to 1.")
    inertia = _Setting[float, float]("I/mr² of every ball.")
    collapse_guard = _Setting[float, float](
        "Slow collisions in a long series, this share of a radius apart, turn elastic."
    )
    seed = _Setting[int, int]("Seeds what is random during a run.")
    walls = _Setting[Mapping[str, Table], Mapping[str, Table]](
        "By side, the keys of a scene file's `[wall.left]` and so on. A side that is left out is plain."
    )
    obstacles = _Setting[tuple[Table, ...], Sequence[Table]](
        "Each is all within `radius` of the segment between its two `ends`, and may be `hollow`, or an `arc`."
    )
    pairs = _Setting[tuple[Table, ...], Sequence[Table]]("The laws between two `species`, as in a scene file.")
    thermostat = _Setting[Table | None, Table | None]("The keys of a scene file's `[thermostat]`, or None.")
    growth = _Setting[Table | None, Table | None]("The keys of a scene file's `[growth]`, or None.")

    def change(self, **settings: Unpack[Settings]) -> None:
        """Sets several of the world's properties at once, as when gravity needs a floor with it."""
        check_names(settings, Settings.__annotations__)
        self._engine.change(world_fields(settings, self._engine.species(), self.time, self.restitution))

    # Looking at it

    def picture(self, size: int | Sequence[int] = 600, **style: Unpack[Style]) -> Picture:
        """Draws the present. It needs no GPU, and shows in a notebook.

        Args:
            size: Pixels along the box's longer side, or a width and a height.
            color: What colours show: "own", "species", "speed", "psi6"; in a film also "collision-rate", "origin".
            arrows: Whether to draw velocities.
            trails: Whether a film shows where balls have been.
            theme: "dark" or "light".
        """
        look = pictures.look(self._engine.view(), self.box, size, style)
        pixels, png = self._engine.picture(look)
        return Picture(np.frombuffer(pixels, np.uint8).reshape(*look.size[::-1], 4), png)

    def animation(
        self,
        time: float,
        size: int | Sequence[int] = 400,
        *,
        speed: float | None = None,
        fps: int = 25,
        progress: Progress = None,
        **style: Unpack[Style],
    ) -> Animation:
        """Runs on for this `time`, and films that as `picture` draws. To stay at the present, film a `copy`.

        A second of film has `fps` frames and shows `speed` units of time, by default as many as the window does.
        """
        look = pictures.look(self._engine.view(), self.box, size, style)
        with tempfile.TemporaryDirectory() as folder, Bar(progress) as show:
            path = Path(folder, "film.gif")
            self._engine.film(look, (time, speed, pictures.frame_rate(fps)), path, show)
            return Animation(path.read_bytes())

    # Keeping it

    def save(self, path: FilePath) -> None:
        """Writes a checkpoint (.carom), a scene file (.toml) or a ball file (.csv, .tsv, .xyz, .gsd)."""
        self._engine.save(path)

    def copy(self, **options: Unpack[EngineOptions]) -> Self:
        """An independent simulation with the same future, perhaps computed with other options."""
        check_names(options, EngineOptions.__annotations__)
        merged = {**self._options, **options}
        return self._around(self._engine.copy(as_typed(merged) if options else None), merged)

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, _: object) -> Self:
        return self.copy()

    def __getstate__(self) -> tuple[bytes, object, dict[str, Any]]:
        return *self._engine.state(), self._options

    def __setstate__(self, state: tuple[bytes, object, dict[str, Any]]) -> None:
        checkpoint, shown, self._options = state
        try:
            self._engine = Engine.restore(checkpoint, shown, as_typed(self._options))
        except (SimulationError, ValueError) as error:
            # A worker may lack the GPU, and an error while a task is unpickled can hang its pool.
            self._options = {**self._options, "backend": None, "adapter": None}
            self._engine = Engine.restore(checkpoint, shown, as_typed(self._options))
            warn(f"the backend auto carries on, with the same result: {error}")

    def __repr__(self) -> str:
        width, height = self.box
        return f"<carom.Simulation: {len(self)} balls in {width:g} × {height:g}, time {self.time:g}, {self.backend}>"
