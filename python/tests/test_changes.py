"""Arrays and settings, in and out."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pytest

import carom

POSITIONS = np.array([[2.0, 2.0], [5.0, 2.25], [8.0, 7.0]])
VELOCITIES = np.array([[1.0, 0.0], [-1.0, 0.5], [0.0, -2.0]])


@pytest.mark.parametrize(
    "form",
    [
        lambda array: array.tolist(),
        lambda array: array.astype(np.float32),
        lambda array: array.astype(">f8"),
        lambda array: array.astype(object),
        lambda array: np.repeat(array, 2, axis=0)[::2],
        np.asfortranarray,
        pd.DataFrame,
    ],
)
def test_any_array_gives_the_same_run(form: Callable[[Any], Any]) -> None:
    wanted = carom.Simulation.from_arrays(POSITIONS, VELOCITIES, box=10).run(time=9)
    sim = carom.Simulation.from_arrays(form(POSITIONS), form(VELOCITIES), box=np.array([10, 10]))
    assert sim.run(time=9).state_hash == wanted.state_hash


def test_what_goes_in_comes_out() -> None:
    given: dict[str, Any] = {
        "velocities": VELOCITIES,
        "radii": [0.5, 1, 0.25],
        "masses": [1, 2, 3],
        "spins": [0, -1, 2],
        "species": ["b", "a", "b"],
        "colors": [[255, 0, 0], [0, 0, 255], [1, 2, 3]],
    }
    built = carom.Simulation.from_arrays(POSITIONS - [10, 0], box=10, periodic=True, **given)
    added = carom.Simulation.from_arrays([], box=10)
    added.add(POSITIONS, **given)
    assigned = carom.Simulation.from_arrays(POSITIONS[::-1], box=10)
    for name, values in {"positions": POSITIONS, **given}.items():
        setattr(assigned, name, values)
    for sim in built, added, assigned:
        for name, values in {"positions": POSITIONS, **given}.items():
            assert np.array_equal(getattr(sim, name), values), name


def test_colours_change_no_bit(gas: carom.Simulation) -> None:
    gas.advance(1)
    before = gas.state_hash
    gas.colors = np.where(gas.ids < 50, "red", "#0000ff")
    assert gas.colors[[0, 99]].tolist() == [[255, 0, 0], [0, 0, 255]]
    gas.colors = (0.0, 1.0, 0.0, 1.0)
    assert gas.colors[7].tolist() == [0, 255, 0]
    assert gas.state_hash == before


def test_a_write_that_would_be_lost_raises(pair: Any) -> None:
    for name in "positions", "velocities", "spins", "radii", "masses", "species", "colors", "ids", "images":
        with pytest.raises(ValueError, match="read-only"):
            getattr(pair, name)[0] = 0
    with pytest.raises(TypeError):
        pair.walls["left"]["temperature"] = 1
    for name in "restitutoin", "time", "ids":
        with pytest.raises(AttributeError):
            setattr(pair, name, 1)


def test_reversed_balls_return(gas: carom.Simulation) -> None:
    start = gas.unwrapped_positions
    assert gas.run(time=2).ball_collisions > 50
    gas.velocities = -gas.velocities
    gas.advance(2)
    np.testing.assert_allclose(gas.unwrapped_positions, start, rtol=0, atol=1e-8)


def test_new_masses_and_restitution_enter_the_formula(pair: carom.Simulation) -> None:
    pair.masses = [3, 1]
    pair.radii = 1
    pair.restitution = 0.5
    assert pair.run(collisions=1).time == 1
    assert pair.velocities.tolist() == [[0.25, 0], [1.25, 0]]
    assert pair.wall_restitution == 0.5


def test_balls_come_and_go_in_bulk(gas: carom.Simulation) -> None:
    gas.advance(1)
    places = gas.positions
    gas.remove(gas.ids % 2 == 1)
    gas.remove([0, 2, 2])
    gas.remove([])
    assert gas.ids.tolist() == list(range(4, 100, 2))
    assert np.array_equal(gas.positions, places[4::2])
    assert gas.add(places[1:8:2], velocities=(1, 0), species="new").tolist() == [0, 1, 2, 3]
    assert gas.add(places[9]).tolist() == [5]
    assert gas.species[:6].tolist() == ["new"] * 4 + ["ball"] * 2
    assert gas.run(time=5).max_overlap < 1e-9


SETTINGS: dict[str, Any] = {
    "box": (25, 12),
    "periodic": (True, False),
    "gravity": 0.5,
    "restitution": 0.9,
    "wall_restitution": 0.8,
    "friction": float("inf"),
    "wall_friction": 0.25,
    "tangential_restitution": 0.5,
    "inertia": 0.4,
    "collapse_guard": 0.1,
    "seed": 7,
    "walls": {"bottom": {"temperature": 2}, "top": {}},
    "obstacles": ({"ends": ((3, 3), (3, 3)), "radius": 1},),
    "pairs": ({"species": ("ball", "ball"), "restitution": 0.7},),
    "thermostat": {"kind": "langevin", "temperature": 1, "rate": 0.1},
    "growth": {"rate": 1e-3, "to": 0.0055},
}


def test_every_setting_changes_as_if_it_had_been_so_from_the_start(pair: carom.Simulation) -> None:
    assert SETTINGS.keys() == carom.options.Settings.__annotations__.keys()
    direct = carom.Simulation.from_arrays(pair.positions, pair.velocities, **SETTINGS)
    for name, value in SETTINGS.items():
        setattr(pair, name, value)
        assert getattr(pair, name) == value
    pair.change(**{name: getattr(pair, name) for name in SETTINGS})
    assert pair.run(time=50).state_hash == direct.run(time=50).state_hash
    assert pair.wall_collisions > 5


def test_a_new_box_keeps_the_clock(gas: carom.Simulation) -> None:
    gas.advance(3)
    places = gas.positions
    gas.box = 40
    assert (gas.time, gas.box) == (3, (40, 40))
    np.testing.assert_allclose(gas.positions, places)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda sim: setattr(sim, "velocities", np.zeros((3, 2))), ValueError, r"shape \(2, 2\)"),
        (lambda sim: setattr(sim, "velocities", np.zeros((2, 1))), ValueError, r"not \(2, 1\)"),
        (lambda sim: setattr(sim, "velocities", [[0, 0], [0, np.nan]]), ValueError, r"velocities\[1, 1\] is nan"),
        (lambda sim: setattr(sim, "velocities", [[0, 0], [0, 1e99]]), ValueError, "1e99"),
        (lambda sim: setattr(sim, "velocities", [1j, 0]), TypeError, "real numbers"),
        (lambda sim: setattr(sim, "velocities", None), TypeError, "None"),
        (lambda sim: setattr(sim, "positions", [[5, 5], [5.5, 5]]), ValueError, "no room"),
        (lambda sim: setattr(sim, "positions", [[5, 5], [25, 5]]), ValueError, "no room"),
        (lambda sim: setattr(sim, "radii", 3), ValueError, "no room"),
        (lambda sim: setattr(sim, "masses", [1, 0]), ValueError, "mass"),
        (lambda sim: setattr(sim, "colors", "reddish"), ValueError, "no colour"),
        (lambda sim: setattr(sim, "box", (10, 10)), ValueError, "ball 1.*outside"),
        (lambda sim: setattr(sim, "box", (11.7, 10)), ValueError, "ball 1 overlaps a boundary"),
        (lambda sim: setattr(sim, "box", (1, 2, 3)), ValueError, "length"),
        (lambda sim: setattr(sim, "walls", {"floor": {}}), ValueError, "no wall 'floor'"),
        (lambda sim: setattr(sim, "walls", {"left": {"heat": 1}}), ValueError, "`heat`"),
        (lambda sim: setattr(sim, "obstacles", [{"ends": [[8, 5]] * 2, "radius": 1}]), ValueError, "no room"),
        (lambda sim: setattr(sim, "pairs", [{"species": ["a", "b"]}]), ValueError, "no species"),
        (lambda sim: sim.change(gravity=1, restitution=2), ValueError, "from 0 to 1"),
        (lambda sim: sim.change(gravity=1, periodic=True), ValueError, "floor"),
        (lambda sim: sim.change(gravty=1), TypeError, "gravity"),
        (lambda sim: sim.add([[2, 2], [2.5, 2]], spins=1), ValueError, "no room"),
        (lambda sim: sim.add([[2, 2], [8, 5]], species="new"), ValueError, "no room"),
        (lambda sim: sim.add([[2, 2, 0]]), ValueError, "shape"),
        (lambda sim: sim.remove([0, 5]), KeyError, "5"),
        (lambda sim: sim.remove(-1), KeyError, "-1"),
        (lambda sim: sim.remove([0.5]), TypeError, "integers"),
        (lambda sim: sim.remove([True]), ValueError, "mask"),
    ],
)
def test_a_refused_change_changes_nothing(
    pair: carom.Simulation, change: Callable[[Any], object], error: type[Exception], message: str
) -> None:
    pair.advance(0.5)
    before = pickle.dumps(pair)
    with pytest.raises(error, match=message):
        change(pair)
    assert pickle.dumps(pair) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positions": [[1, 1], [5, 5], [5.5, 5]]}, "ball 2 overlaps ball 1, by 50"),
        ({"positions": [[0.1, 5], [9.9, 5]], "periodic": True}, "overlaps ball"),
        ({"positions": [[0.25, 5]]}, "ball 0 overlaps a boundary"),
        ({"positions": [[1, 1], [11, 5]]}, "ball 1.*outside"),
        ({"positions": [[1, np.inf]]}, "finite"),
        ({"positions": POSITIONS.T}, r"not \(2, 3\)"),
        ({"positions": POSITIONS, "radii": [1, 1]}, "radii must have the shape"),
        ({"positions": POSITIONS, "radii": -1}, "radius"),
        ({"positions": POSITIONS, "box": 0}, "width"),
    ],
)
def test_bad_arrays_are_named(arguments: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        carom.Simulation.from_arrays(**{"box": 10, **arguments})


def test_growth_ends_frames_at_the_jam_and_can_be_switched_off() -> None:
    sim = carom.Simulation.from_arrays([[1.0, 1.0], [3.0, 2.5]], [[1.0, 0.3], [-0.2, 1.0]], box=4)
    sim.growth = {"rate": 0.01}
    last = list(sim.frames(time=1e4, every=50))[-1]
    assert sim.jammed
    assert last.time == sim.time < 200
    # The densest packing of two disks in a square.
    assert np.pi * (last.radii**2).sum() / 16 == pytest.approx(0.539012, abs=1e-5)
    assert sim.rattlers.size == 0
    sim.growth = None
    sim.radii = 0.5
    assert sim.run(time=5).time == last.time + 5


def test_assigning_unchanged_arrays_changes_no_bit() -> None:
    expected = carom.Simulation("pile", balls=200)
    expected.advance(40)
    actual = expected.copy()
    for _ in range(20):
        for sim in expected, actual:
            sim.advance(0.01)
        for name in "velocities", "positions", "spins", "radii", "masses":
            setattr(actual, name, getattr(actual, name))
    assert actual.state_hash == expected.state_hash


def test_pair_with_only_friction_takes_the_worlds_restitution() -> None:
    sim = carom.Simulation("jam", balls=20, restitution=0.7)
    pair = {"species": ["small", "large"], "friction": 0.5}
    sim.pairs = [pair]
    assert (sim.pairs[0]["restitution"], sim.pairs[0]["friction"]) == (0.7, 0.5)
    sim.change(restitution=0.9, pairs=[pair])
    assert sim.pairs[0]["restitution"] == 0.9
    with pytest.raises(ValueError, match="needs a `restitution` or a `friction`"):
        sim.pairs = [{"species": ["small", "large"]}]


def test_scene_file_keeps_the_friction_law_of_a_smooth_world() -> None:
    carom.Simulation.from_arrays([[5, 5]], box=10, inertia=0.4, tangential_restitution=0.3).save("saved.toml")
    loaded = carom.Simulation("saved.toml", friction=0.5)
    assert (loaded.inertia, loaded.tangential_restitution) == (0.4, 0.3)


def test_aspect_sets_the_box_shape() -> None:
    width, height = carom.Simulation("gas", balls=50, aspect=2).box
    assert width / height == pytest.approx(2)
