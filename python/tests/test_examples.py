"""The examples run, draw their plots, and agree with theory."""

import runpy
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pytest

import carom

EXAMPLES = Path(__file__).parent.parent / "examples"
matplotlib.use("Agg")


def run(name: str) -> dict[str, Any]:
    """The example's variables at its end."""
    return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")


def test_equation_of_state() -> None:
    found = run("equation_of_state")
    np.testing.assert_allclose(found["measured"], found["henderson"](found["fractions"]), rtol=0.02)
    assert Path("equation_of_state.png").exists()


def test_loschmidt_echo() -> None:
    found = run("loschmidt_echo")
    echoes = found["echoes"]
    np.testing.assert_allclose(echoes[3], echoes[3][::-1], atol=1e-6)
    np.testing.assert_allclose(echoes[3][:13], np.exp(-np.arange(13) / 4), atol=0.06)
    assert echoes[18][-1] < 0.2
    assert Path("loschmidt_echo.png").exists()


def test_jamming() -> None:
    found = run("jamming")
    assert 0.83 < found["packing"].area_fraction < 0.855
    near = found["gaps"] < 0.03
    assert np.median(found["pressures"][near] * found["gaps"][near]) == pytest.approx(2, rel=0.2)
    structure = found["structure"]
    assert structure.k_values[structure.S_k.argmax()] == pytest.approx(found["ring"], rel=0.1)
    assert Path("jamming.png").exists()


def test_a_sweep_on_dask_has_the_hashes_of_a_serial_one(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("sys.argv", ["dask_sweep.py"])
    found = run("dask_sweep")
    serial = [found["measure"](carom.Simulation("gas", **point)).state_hash for point in found["points"]]
    assert found["workers"] == 2
    assert [summary.state_hash for summary in found["summaries"]] == serial
    assert len(set(serial)) == len(serial)
