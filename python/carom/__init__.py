"""Exact, fast simulation of colliding balls in 2D.

>>> import carom
>>> sim = carom.Simulation("gas", balls=1000, area_fraction=0.5)
>>> sim.run(collisions=5000).ball_collisions
5000
>>> sim.positions.shape
(1000, 2)
"""

from . import _native, options
from ._native import JamError, SimulationError
from .pictures import Animation, Picture
from .results import BOTTOM, LEFT, RIGHT, TOP, Average, Frame, Summary, obstacle
from .simulation import Simulation

__all__ = [
    "BOTTOM",
    "LEFT",
    "RIGHT",
    "TOP",
    "Animation",
    "Average",
    "Frame",
    "JamError",
    "Picture",
    "Simulation",
    "SimulationError",
    "Summary",
    "obstacle",
    "options",
    "scenes",
]
__version__ = _native.VERSION


def scenes() -> dict[str, str]:
    """The name of each built-in scene, and what it shows."""
    return dict(_native.scenes())
