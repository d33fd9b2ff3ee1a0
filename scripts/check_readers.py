#!/usr/bin/env python3
"""Checks that pandas, ASE, OVITO, gsd and freud read carom's files rightly.

pip install ase freud-analysis gsd ovito pandas
scripts/check_readers.py target/release/carom
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import ase.io
import freud
import gsd.hoomd
import numpy as np
import ovito.io
import pandas

SCENE = """version = 1
[box]
size = [60, 40]
periodic = true
[[group]]
species = "small one"
count = 900
temperature = 1
[[group]]
species = "=large"
count = 100
radius = { min = 0.6, max = 0.9 }
density = 2
temperature = 1
"""
FRAMES = 16


class Frame(NamedTuple):
    """Positions count from the box's lower left corner."""

    time: Any
    box: Any
    positions: Any
    velocities: Any
    radii: Any
    masses: Any


def with_pandas(path: Path, box: list[float]) -> Iterator[Frame]:
    for time, rows in pandas.read_csv(path, float_precision="round_trip").groupby("time"):
        yield Frame(time, box, rows[["x", "y"]], rows[["vx", "vy"]], rows["radius"], rows["mass"])


def with_ase(path: Path) -> Iterator[Frame]:
    for atoms in ase.io.iread(path):
        box, velocities = atoms.cell.lengths()[:2], atoms.get_velocities()[:, :2]
        yield Frame(
            atoms.info["Time"], box, atoms.positions[:, :2], velocities, atoms.arrays["radius"], atoms.get_masses()
        )


def with_ovito(path: Path) -> Iterator[Frame]:
    for data in ovito.io.import_file(path).frames:
        balls, cell = data.particles, np.array(data.cell)
        time = data.attributes["Time" if path.suffix == ".xyz" else "time"]
        positions = np.array(balls["Position"])[:, :2] - cell[:2, 3]
        yield Frame(time, cell.diagonal()[:2], positions, balls["Velocity"][:, :2], balls["Radius"], balls["Mass"])


def with_gsd(path: Path) -> Iterator[Frame]:
    with gsd.hoomd.open(path) as frames:
        for frame in frames:
            balls, box = frame.particles, frame.configuration.box[:2]
            assert frame.configuration.dimensions == 2 and balls.types == ["small one", "=large"]
            positions = balls.position[:, :2] + box / 2
            yield Frame(frame.log["time"][0], box, positions, balls.velocity[:, :2], balls.diameter / 2, balls.mass)


def check_freud(carom: Path, folder: Path) -> None:
    """Compares g(r) over the frames after the first. A run samples at other moments, so carom measures each frame."""
    trajectory = folder / "run.gsd"
    tables = []
    for index in range(1, FRAMES + 1):
        options = f"run run.xyz --frame {index} --time 0 --measure gr --samples 1"
        subprocess.run([str(carom), *options.split()], cwd=folder, stdout=subprocess.DEVNULL, check=True)
        tables.append(pandas.read_csv(folder / "measurements" / "gr.csv"))
    ours = pandas.concat(tables).groupby(level=0).mean()
    reach = ours["r"].iloc[-1] + ours["r"].iloc[0]
    theirs = freud.density.RDF(bins=len(ours), r_max=reach, normalization_mode="finite_size")
    with gsd.hoomd.open(trajectory) as frames:
        for frame in frames[1:]:
            theirs.compute(frame, reset=False)
    np.testing.assert_allclose(theirs.rdf, ours["g"], atol=2e-3)
    print(f"freud: g(r) differs by at most {np.abs(theirs.rdf - ours['g']).max():.1e}")


def main() -> None:
    carom = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "scene.toml").write_text(SCENE)
        options = f"--warmup 2 --time 8 --every {8 / FRAMES} --json"
        command = [
            str(carom),
            "run",
            "scene.toml",
            *options.split(),
            *(f"--out=run.{kind}" for kind in ("csv", "xyz", "gsd")),
        ]
        summary = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)

        wanted = list(with_pandas(folder / "run.csv", summary["box"]))
        energy = (wanted[-1].masses * (wanted[-1].velocities ** 2).sum(axis=1)).sum() / 2
        np.testing.assert_allclose([len(wanted), wanted[-1].time, energy], [FRAMES + 1, 10, summary["kinetic_energy"]])
        print("pandas, CSV: agrees with the summary")
        readers = {
            "ASE, XYZ": (with_ase(folder / "run.xyz"), 1e-14),
            "OVITO, XYZ": (with_ovito(folder / "run.xyz"), 1e-6),
            "OVITO, GSD": (with_ovito(folder / "run.gsd"), 4e-6),
            "gsd, GSD": (with_gsd(folder / "run.gsd"), 4e-6),
        }
        for reader, (frames, tolerance) in readers.items():
            for theirs, ours in zip(frames, wanted, strict=True):
                for field, got, value in zip(Frame._fields, theirs, ours, strict=True):
                    np.testing.assert_allclose(got, value, rtol=0, atol=tolerance, err_msg=f"{reader}: {field}")
            print(f"{reader}: agrees")
        check_freud(carom, folder)


if __name__ == "__main__":
    main()
