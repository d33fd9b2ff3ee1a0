"""Copies, threads, signals and other processes."""

import copy
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import joblib
import pytest

import carom

# So that a test which would hang fails.
PATIENCE = 60
INHERITED: list[carom.Simulation] = []


@pytest.fixture(autouse=True)
def heed_ctrl_c() -> None:
    # A shell's background job starts with the signal ignored, and the runs that wait for it would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def go_on(sim: carom.Simulation) -> str:
    return sim.run(time=1, measure="gr", samples=2).state_hash


def go_on_inherited(index: int) -> str:
    with warnings.catch_warnings(action="ignore"):
        return go_on(INHERITED.pop(index))


def test_a_copy_or_a_pickle_has_the_same_future() -> None:
    sim = carom.Simulation("pile", balls=200, friction=0.3, backend="cpu")
    sim.run(collisions=5000)
    sim.remove(3)
    twins = [sim.copy(), copy.copy(sim), copy.deepcopy(sim), pickle.loads(pickle.dumps(sim))]
    wanted = go_on(sim)
    for twin in [*twins, twins[0].copy(backend="reference")]:
        assert twin.backend in ("cpu", "reference")
        assert (go_on(twin), twin.ball_collisions) == (wanted, sim.ball_collisions)


@pytest.mark.parametrize(
    "options",
    [{"balls": 100}, {"balls": 5000}, {"balls": 5000, "threads": 2}, {"balls": 100, "backend": "gpu-resident"}],
)
def test_it_survives_a_fork(options: dict[str, Any]) -> None:
    sim = carom.Simulation("gas", **options)
    sim.advance(1)
    INHERITED[:] = [sim]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        inherited = pool.apply_async(go_on_inherited, [0]).get(PATIENCE)
        sent = pool.apply_async(go_on, [sim]).get(PATIENCE)
    assert inherited == sent == go_on(sim)


def test_joblib_runs_an_ensemble() -> None:
    ensemble = [carom.Simulation("gas", balls=100, seed=seed) for seed in range(4)]
    hashes = joblib.Parallel(n_jobs=2)(joblib.delayed(carom.Simulation.run)(sim, time=1) for sim in ensemble)
    assert [summary.state_hash for summary in hashes] == [go_on(sim) for sim in ensemble]


def test_threads_take_turns_on_one_simulation(gas: carom.Simulation) -> None:
    twin = gas.copy()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(gas.run, [8] * 16))
    assert (gas.time, gas.state_hash) == (128, twin.run(time=128).state_hash)


def test_a_run_releases_the_gil(gas: carom.Simulation) -> None:
    # Else the timer's thread could never send the signal.
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        gas.run(time=1e9)


@pytest.mark.parametrize(("balls", "threads"), [(100, 2), (5000, 2), (60_000, 2), (60_000, 1)])
def test_ctrl_c_leaves_a_state_that_goes_on(balls: int, threads: int) -> None:
    sim = carom.Simulation("gas", balls=balls, threads=threads)
    twin = sim.copy()
    under_way = threading.Event()

    def press() -> None:
        under_way.wait()
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        sim.run(time=1e9, progress=lambda _, collisions: under_way.set() if collisions else None)
    assert sim.time > 0
    twin.advance(sim.time)
    assert go_on(sim) == go_on(twin)


def test_a_progress_function_can_stop_a_run_but_not_change_it(gas: carom.Simulation) -> None:
    seen = []

    def meddle(share: float, collisions: int) -> None:
        seen.append((share, collisions))
        gas.restitution = 0.5

    with pytest.raises(RuntimeError, match="middle of a run"):
        gas.run(time=1e9, progress=meddle)
    assert seen == [(gas.time / 1e9, gas.ball_collisions)]
    assert gas.restitution == 1


def test_the_bar_shows_when_asked_for_and_is_cleared(capsys: pytest.CaptureFixture[str]) -> None:
    sim = carom.Simulation("gas")
    sim.run(collisions=2e6, progress=True)
    printed = capsys.readouterr().err
    assert "collisions" in printed
    assert printed.endswith(" \r")
    sim.run(collisions=2e6)
    assert capsys.readouterr() == ("", "")


def test_it_needs_no_gpu_and_no_display() -> None:
    Path("gpu.pickle").write_bytes(pickle.dumps(carom.Simulation("gas", balls=100, backend="gpu")))
    script = """
import pathlib, pickle, warnings, carom
sim = carom.Simulation("gas", balls=100)
with warnings.catch_warnings(record=True) as caught:
    sent = pickle.loads(pathlib.Path("gpu.pickle").read_bytes())
assert len(caught) == 1 and sent.run(time=1).state_hash == sim.run(time=1).state_hash
assert sim.picture().png and sim.animation(0.1).gif
try:
    carom.Simulation("gas", backend="gpu")
except carom.SimulationError as error:
    print(error)
"""
    bare = {"WGPU_BACKEND": "metal" if sys.platform == "linux" else "gl"}
    ended = subprocess.run([sys.executable, "-c", script], env=bare, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert ended.stdout.startswith("no GPU adapter found")


def test_the_command_has_its_name_and_exit_codes() -> None:
    def command(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([sys.executable, "-m", "carom", *arguments], capture_output=True, text=True, check=False)

    assert command("--version").stdout == f"carom {carom.__version__}\n"
    assert command("run", "gaz", "--time", "1").returncode == 2
