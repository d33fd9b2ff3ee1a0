import io
import pickle
import subprocess
import sys
from typing import Any

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

import carom


@pytest.mark.parametrize(
    ("scene", "options"),
    [("gas", "color=speed theme=light"), ("pile", "arrows=True"), ("galton", ""), ("gas", "balls=30000")],
)
def test_a_picture_is_what_the_gpu_draws(scene: str, options: str) -> None:
    look: dict[str, Any] = dict(option.split("=") for option in options.split())
    flags = [f"--{option.removesuffix('=True')}" for option in options.split()]
    balls = look.pop("balls", None)
    command = [sys.executable, "-m", "carom", "render", scene, "--size=240,200", "--out=gpu.png", "--plain", *flags]
    subprocess.run(command, check=True)
    picture = carom.Simulation(scene, balls=balls).picture((240, 200), **{"color": "own", **look})
    picture.save("cpu.png")
    assert np.array_equal(np.asarray(Image.open("cpu.png")), picture.pixels)
    # Both round each blend to 8 bits, in their own ways, and several can lie on one pixel.
    assert np.abs(picture.pixels.astype(int) - Image.open("gpu.png"))[..., :3].max() <= 8
    assert picture.pixels.std() > 10


def test_an_animation_shows_the_run(pair: carom.Simulation) -> None:
    pair.colors = ["red", "blue"]
    pair.animation(time=1, size=200, speed=1, fps=4).save("run.gif")
    film: Any = Image.open("run.gif")
    assert (pair.time, film.size, film.n_frames) == (1, (200, 100), 5)
    middles = []
    for index in range(5):
        film.seek(index)
        pixels = np.asarray(film.convert("RGB"))
        middles.append(np.nonzero((pixels[..., 0] > 200) & (pixels[..., 1] < 80))[1].mean())
    np.testing.assert_allclose(np.diff(middles), 0.25 * 9.6, atol=0.5)


def test_a_notebook_shows_both(gas: carom.Simulation) -> None:
    shown = DisplayFormatter().format(gas.picture(50))[0]
    assert Image.open(io.BytesIO(gas.picture(50).png)).size == (50, 50)
    assert "image/png" in shown
    assert "data:image/gif;base64,R0lGOD" in DisplayFormatter().format(gas.animation(0.2, 50))[0]["text/html"]


def test_a_pickle_keeps_the_scenes_look() -> None:
    sim = carom.Simulation("melting", balls=210)
    assert pickle.loads(pickle.dumps(sim)).picture(80).png == sim.picture(80).png != sim.picture(80, color="own").png


@pytest.mark.parametrize(
    "options", [{"size": 0}, {"size": (1e5, 10)}, {"color": "heat"}, {"theme": "blue"}, {"fps": 0}, {"speed": 1e-9}]
)
def test_a_bad_look_is_refused(gas: carom.Simulation, options: dict[str, Any]) -> None:
    with pytest.raises(ValueError):
        gas.animation(1, **options)
    assert gas.time == 0
