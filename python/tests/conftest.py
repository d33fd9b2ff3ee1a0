import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import carom


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gas() -> carom.Simulation:
    return carom.Simulation("gas", balls=100)


@pytest.fixture
def pair() -> carom.Simulation:
    """They meet at time 1.5, at x = 10."""
    return carom.Simulation.from_arrays([[8, 5], [12, 5]], [[1, 0], [-1, 0]], box=(20, 10))


@pytest.fixture
def command() -> Callable[[str], dict[str, Any]]:
    """The summary of `carom run` with these arguments."""

    def run(arguments: str) -> dict[str, Any]:
        program = Path(sys.executable).with_name("carom")
        printed = subprocess.run([program, "run", "--json", *arguments.split()], capture_output=True, check=True)
        return dict(json.loads(printed.stdout))

    return run
