"""Times the package: beside the command, call by call, and beside PyPI's billiards and pymunk.

pip install . billiards pymunk
python -P python/benchmark.py target/release/carom
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable

import billiards
import numpy as np
import pymunk

import carom

ROUNDS = 5
# pymunk's usual step, in which a typical ball moves a fortieth of its diameter.
STEP = 1 / 60


def seconds(work: Callable[[], object], calls: int = 1, rounds: int = ROUNDS) -> float:
    return statistics.median(timeit.repeat(work, number=calls, repeat=rounds)) / calls


def beside_the_command(program: str, balls: int, length: float) -> None:
    arguments = f"run gas --json --balls {balls} --warmup {length / 10} --time {length}".split()
    ratios = []
    for _ in range(ROUNDS):
        theirs = json.loads(subprocess.run([program, *arguments], capture_output=True, check=True).stdout)
        ours = carom.Simulation("gas", balls=balls).run(warmup=length / 10, time=length)
        assert ours.state_hash == theirs["state_hash"]
        ratios.append(ours.seconds / theirs["seconds"])
    print(f"{balls} balls, time over the command's: {statistics.median(ratios):.3f}", np.round(sorted(ratios), 2))


def calls() -> None:
    sim = carom.Simulation("gas", balls=100)
    velocities = sim.velocities
    works: dict[str, Callable[[], object]] = {
        "run(time=0.01)": lambda: sim.run(time=0.01),
        "the same, and its summary read": lambda: sim.run(time=0.01).temperature,
        "advance(0.01)": lambda: sim.advance(0.01),
        "positions": lambda: sim.positions,
        "velocities = ...": lambda: setattr(sim, "velocities", velocities),
        "restitution = ...": lambda: setattr(sim, "restitution", 1),
    }
    for name, work in works.items():
        print(f"100 balls, {name}: {1e6 * seconds(work, 2000):.1f} µs")


def collecting(balls: int, length: float) -> None:
    sim = carom.Simulation("gas", balls=balls)
    sim.advance(length / 2)
    ratios = [
        seconds(lambda: sim.run(length, events=True), rounds=1) / seconds(lambda: sim.run(length), rounds=1)
        for _ in range(3)
    ]
    print(f"{balls} balls, time with events over without: {statistics.median(ratios):.2f}")


def a_million() -> None:
    sim = carom.Simulation("gas", balls=1e6)
    reads = []
    waits = []
    for attempt in range(ROUNDS):
        delay = 0.4 + attempt / 20
        start = time.perf_counter()
        threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            sim.run(time=1e6)
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - start - delay)
        reads.append(seconds(lambda: sim.positions, rounds=1))
    print(f"1e6 balls: positions {1e3 * statistics.median(reads):.0f} ms; Ctrl-C at worst {1e3 * max(waits):.0f} ms")


def with_billiards(gas: carom.Simulation) -> tuple[Callable[[float], object], Callable[[], float]]:
    width, height = gas.box
    corners = [(0, 0), (width, 0), (width, height), (0, height), (0, 0)]
    table = billiards.Billiard([billiards.InfiniteWall(*corners[side : side + 2]) for side in range(4)])
    for position, velocity in zip(gas.positions, gas.velocities, strict=True):
        table.add_ball(position, velocity, radius=0.5)
    return table.evolve, lambda: float((table.balls_velocity**2).sum() / 2)


def with_pymunk(gas: carom.Simulation) -> tuple[Callable[[float], object], Callable[[], float]]:
    width, height = gas.box
    corners = [(-1, -1), (width + 1, -1), (width + 1, height + 1), (-1, height + 1), (-1, -1)]
    space = pymunk.Space()
    shapes = [pymunk.Segment(space.static_body, *corners[side : side + 2], 1) for side in range(4)]
    bodies = [pymunk.Body(1, float("inf")) for _ in range(len(gas))]
    for body, position, velocity in zip(bodies, gas.positions.tolist(), gas.velocities.tolist(), strict=True):
        body.position = position
        body.velocity = velocity
        shapes.append(pymunk.Circle(body, 0.5))
    for shape in shapes:
        shape.elasticity = 1
    space.add(*bodies, *shapes)
    return (
        lambda length: [space.step(STEP) for _ in range(round(length / STEP))],
        lambda: float(sum(body.velocity.dot(body.velocity) for body in bodies) / 2),
    )


def with_carom(gas: carom.Simulation) -> tuple[Callable[[float], object], Callable[[], float]]:
    sim = gas.copy()
    return sim.advance, lambda: float((sim.velocities**2).sum() / 2)


def beside_others(length: float = 5) -> None:
    gas = carom.Simulation("gas", balls=1000, walls=True, threads=1)
    gas.advance(5)
    for start in with_carom, with_pymunk, with_billiards:
        advance, energy = start(gas)
        before = energy()
        clock = time.perf_counter()
        advance(length)
        taken = time.perf_counter() - clock
        print(f"{start.__name__}: {1e3 * taken / length:.2f} ms a time unit, energy drift {energy() / before - 1:.1e}")


if __name__ == "__main__":
    calls()
    beside_the_command(sys.argv[1], 1000, 2000)
    beside_the_command(sys.argv[1], 100_000, 40)
    collecting(1000, 1000)
    collecting(100_000, 20)
    a_million()
    beside_others()
