"""A run in Python is the command's run."""

import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import freud
import numpy as np
import pandas as pd
import pytest

import carom

Command = Callable[[str], dict[str, Any]]


def untimed(summary: Any) -> dict[str, Any]:
    values = json.loads(json.dumps(dict(summary)))
    return {key: value for key, value in values.items() if "second" not in key}


@pytest.mark.parametrize(
    ("scene", "options", "plan"),
    [
        ("gas", {"balls": 100, "seed": 3}, {"time": 0.5}),
        ("gas", {"balls": 100, "restitution": 0.9, "friction": 0.2}, {"collisions": 77}),
        ("gas", {"balls": 3e3, "area_fraction": 0.5}, {"warmup": 1, "time": 20}),
        ("jam", {"balls": 20}, {"time": 1e4}),
        ("pile", {"balls": 200, "gravity": 2}, {"time": 1}),
    ],
)
def test_the_summary_is_the_commands(
    command: Command, scene: str, options: dict[str, Any], plan: dict[str, Any]
) -> None:
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in (options | plan).items())
    sim = carom.Simulation(scene, **options)
    summary = sim.run(**plan)
    assert (sim.time, sim.state_hash) == (summary.time, summary.state_hash)
    sim.run(time=0.1)
    assert untimed(summary) == untimed(command(f"{scene} {flags}"))


def test_a_summary_that_is_read_late_describes_its_own_run(gas: carom.Simulation) -> None:
    twin = gas.copy()
    summaries = [gas.run(time=0.25) for _ in range(3)]
    wanted = [untimed(twin.run(time=0.25, warmup=0)) for _ in range(3)]
    assert [untimed(summary) for summary in summaries] == wanted
    assert pd.DataFrame(summaries)["time"].tolist() == [0.25, 0.5, 0.75]


def test_pieces_make_the_same_run(gas: carom.Simulation) -> None:
    whole = gas.copy()
    whole.advance(4)
    gas.run(time=1)
    gas.advance(1)
    gas.run(time=1, events=True, measure="gr")
    list(gas.frames(time=1, every=0.3))
    assert (gas.time, gas.state_hash, gas.ball_collisions) == (4, whole.state_hash, whole.ball_collisions)


@pytest.mark.parametrize("backend", ["reference", "cpu", "gpu", "gpu-resident"])
def test_every_backend_gives_the_same_bits(gas: carom.Simulation, backend: str) -> None:
    other = carom.Simulation("gas", balls=100, backend=backend, threads=2)
    assert other.run(time=2).state_hash == gas.run(time=2).state_hash
    assert other.backend == backend
    assert (other.adapter is not None) == backend.startswith("gpu")


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"events": True}, ""),
        ({"events": [0, "obstacles"], "events_velocities": True}, "--events-with 0,obstacles --events-velocities"),
        ({"events": np.array([1, 2, carom.LEFT, carom.obstacle(0)])}, "--events-with 1,2,left,obstacle-0"),
    ],
)
def test_events_are_the_commands_log(command: Command, options: dict[str, Any], flags: str) -> None:
    events = carom.Simulation("galton", balls=40, friction=0.1).run(time=10, **options).events
    command(f"galton --balls 40 --friction 0.1 --time 10 --events log.csv {flags}")
    log = pd.read_csv("log.csv", dtype={"b": str})
    walls = {"left": carom.LEFT, "right": carom.RIGHT, "bottom": carom.BOTTOM, "top": carom.TOP}

    def code(name: str) -> int:
        return carom.obstacle(int(name[9:])) if name.startswith("obstacle-") else walls.get(name) or int(name)

    log["b"] = log["b"].map(code)
    assert {-1, 1} <= set(np.sign(log["b"]))
    pd.testing.assert_frame_equal(pd.DataFrame(events), log, check_dtype=False, check_exact=True)


def test_events_of_two_balls(pair: carom.Simulation) -> None:
    events = pair.run(time=11, events=True).events
    assert events is not None
    assert events.tolist() == [(1.5, 0, 1, 10, 5, 2), (10.5, 0, carom.LEFT, 0, 5, 2), (10.5, 1, carom.RIGHT, 20, 5, 2)]
    assert np.asarray(pair.copy().run(time=18, events=0).events)["b"].tolist() == [1, carom.LEFT]
    assert pair.run(time=1).events is None
    assert np.asarray(pair.run(time=1, events=True).events).shape == (0,)


def test_tables_are_the_commands_files(command: Command, gas: carom.Simulation) -> None:
    names = ["series", "speeds", "profile", "gr", "msd", "vacf", "psi6", "fields"]
    summary = pickle.loads(pickle.dumps(gas.run(time=20, measure=names, samples=16, bins=(3, 2))))
    command(f"gas --balls 100 --time 20 --samples 16 --bins 3,2 --measure {','.join(names)}")
    files = {path.stem: pd.read_csv(path) for path in Path("measurements").glob("*.csv")}
    averages = files.pop("averages").set_index("quantity")
    assert summary.tables.keys() == files.keys()
    for name, table in files.items():
        pd.testing.assert_frame_equal(pd.DataFrame(summary.tables[name]), table, check_exact=True)
    assert summary.averages["pressure"][:2] == tuple(averages.loc["pressure"][["mean", "error"]])


def test_frames_and_trajectories_are_the_commands(command: Command, gas: carom.Simulation) -> None:
    command("gas --balls 100 --time 6.1 --every 1.5 --out wanted.csv")
    gas.copy().run(time=6.1, every=1.5, out="run.csv")
    assert Path("run.csv").read_bytes() == Path("wanted.csv").read_bytes()
    frames = list(gas.frames(time=6.1, every=1.5))
    rows = pd.read_csv("run.csv").groupby("time")
    for frame, (time, balls) in zip(frames, rows, strict=True):
        assert frame.time == time
        assert np.array_equal(frame.positions, balls[["x", "y"]])
        assert np.array_equal(frame.images, balls[["image_x", "image_y"]])
    assert gas.time == 6.1
    assert gas.images.any()
    np.testing.assert_allclose(gas.frame().unwrapped_positions, gas.unwrapped_positions)


def test_freud_takes_a_frame() -> None:
    sim = carom.Simulation("gas", balls=400, area_fraction=0.5)
    sim.advance(5)
    rdf = freud.density.RDF(bins=20, r_max=2)
    for frame in sim.frames(time=10, every=0.5):
        rdf.compute(frame, reset=False)
    assert rdf.box.is2D
    assert not rdf.rdf[:10].any()
    # Henderson's value at contact is 3.1, and g falls from there.
    assert 2.4 < rdf.rdf[10] < 3.1


@pytest.mark.parametrize("name", ["end.carom", "end.toml", "end.csv", "end.xyz", "end.gsd"])
def test_what_is_saved_opens_again(gas: carom.Simulation, name: str) -> None:
    gas.advance(1)
    gas.save(Path(name))
    again = carom.Simulation(name, box=gas.box, periodic=True) if name == "end.csv" else carom.Simulation(Path(name))
    np.testing.assert_allclose(again.positions, gas.positions, rtol=0, atol=1e-5 * (name == "end.gsd"))
    assert again.time == (name == "end.carom")


def test_a_scene_from_text() -> None:
    text = "version = 1\n[box]\nsize = [30, 20]\n[[group]]\ncount = 50\nspecies = 'sand'"
    sim = carom.Simulation.from_toml(text, balls=20, periodic=(True, False), inertia=0.4)
    assert (len(sim), sim.species[0], sim.periodic, sim.inertia) == (20, "sand", (True, False), 0.4)
    with pytest.raises(ValueError, match=r"line 2: `gravty` is unknown here; did you mean `gravity`"):
        carom.Simulation.from_toml("version = 1\ngravty = 1")


def test_a_jam_has_its_balls_and_the_summary_so_far() -> None:
    sim = carom.Simulation.from_arrays([[2, 1], [4, 1]], box=(6, 2), walls={"left": {"piston": {"speed": 0.5}}})
    with pytest.raises(carom.JamError) as caught:
        sim.run(time=20)
    jam = pickle.loads(pickle.dumps(caught.value))
    assert jam.time == pytest.approx(8, abs=1e-3)
    assert sorted(jam.balls) == [0, 1]
    assert jam.summary.failure == str(jam)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda gas: carom.Simulation("gaz"), ValueError, "neither a file nor a built-in"),
        (lambda gas: carom.Simulation("missing.toml"), FileNotFoundError, "missing.toml"),
        (lambda gas: type(gas)("gas", area_fracton=0.1), TypeError, "did you mean 'area_fraction'"),
        (lambda gas: carom.Simulation("gas", balls=1.5), ValueError, "'1.5' for 'balls': expected a whole number"),
        (lambda gas: carom.Simulation("gas", balls=1e15), ValueError, "too many"),
        (lambda gas: carom.Simulation("gas", backend="cuda"), ValueError, "gpu-resident"),
        (lambda gas: carom.Simulation("gas", threads=0), ValueError, "threads"),
        (lambda gas: carom.Simulation("gas", frame=1), ValueError, "^`frame` applies only"),
        (lambda gas: gas.run(), ValueError, "how long"),
        (lambda gas: gas.run(time=1, collisions=1), ValueError, "not both"),
        (lambda gas: gas.run(time=-1), ValueError, "from 0"),
        (lambda gas: gas.advance(float("nan")), ValueError, "from 0"),
        (lambda gas: gas.run(time="1"), TypeError, "str"),
        (lambda gas: gas.run(collisions=-1), ValueError, "whole number"),
        (lambda gas: gas.run(time=1, measure="rdf"), ValueError, "`rdf`.*`gr`"),
        (lambda gas: gas.run(time=1, every=0.1), ValueError, "`every` needs `out`"),
        (lambda gas: gas.run(time=1, events="left"), ValueError, "no 'left'"),
        (lambda gas: gas.run(time=1, events=[]), ValueError, "no partner"),
        (lambda gas: gas.frames(time=1, every=0), ValueError, "above 0"),
        (lambda gas: gas.save("end.txt"), ValueError, ".carom, .toml"),
        (lambda gas: gas.save("nowhere/end.csv"), FileNotFoundError, "nowhere"),
        (lambda gas: gas.run(time=0).presure, AttributeError, "presure"),
    ],
)
def test_bad_input_is_named(
    gas: carom.Simulation, call: Callable[[Any], object], error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        call(gas)
    assert gas.time == 0


def test_a_count_that_never_comes_is_an_error() -> None:
    with pytest.raises(carom.SimulationError, match="no balls collide"):
        carom.Simulation.from_arrays([[1, 1], [3, 3]], box=4).run(collisions=1)


def test_the_commands_warnings_are_warnings() -> None:
    with pytest.warns(RuntimeWarning, match="`seed` changes nothing") as caught:
        carom.Simulation("two-balls", seed=2)
    assert caught[0].filename == __file__


def test_the_commands_options_are_all_in_the_stubs() -> None:
    assert carom.options.COMMAND_OPTIONS <= carom.options.SceneOptions.__annotations__.keys()
    assert all(hasattr(carom.Simulation, name) for name in carom.options.Settings.__annotations__)
    assert "gas" in carom.scenes()


@pytest.mark.parametrize("extension", ["csv", "xyz", "gsd"])
def test_second_run_appends_to_its_trajectory(gas: carom.Simulation, extension: str) -> None:
    path = f"frames.{extension}"
    expected = gas.copy()
    gas.run(2, out=path, every=1)
    gas.colors = "red"
    gas.run(2, out=path, every=1)
    for frame in range(5):
        expected.advance(frame - expected.time)
        actual = carom.Simulation(path, frame=frame, box=gas.box, periodic=True)
        assert actual.velocities == pytest.approx(expected.velocities, abs=1e-5)
    with pytest.raises(ValueError, match="frame"):
        carom.Simulation(path, frame=5, box=gas.box, periodic=True)


def test_second_run_refuses_frames_that_its_trajectory_cannot_hold(gas: carom.Simulation) -> None:
    path = Path("frames.csv")
    gas.run(1, out=path, every=1)
    expected = path.read_bytes()
    with pytest.raises(ValueError, match="this run's trajectory"):
        gas.run(1, out=path)
    gas.friction = 0.5
    with pytest.raises(ValueError, match="spin"):
        gas.run(1, out=path, every=1)
    assert path.read_bytes() == expected


def test_new_simulation_replaces_a_trajectory(gas: carom.Simulation) -> None:
    path = Path("frames.csv")
    gas.copy().run(2, out=path, every=1)
    expected = path.read_bytes()
    gas.run(2, out=path, every=1)
    assert path.read_bytes() == expected
