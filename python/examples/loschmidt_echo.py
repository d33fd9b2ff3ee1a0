"""A gas forgets its velocities. Reverse them and it remembers, unless chaos has blown its rounding errors up."""

import matplotlib.pyplot as plt
import numpy as np

import carom

fraction = 0.1
start = carom.Simulation("gas", balls=5000, area_fraction=fraction)
start.advance(20)
initial = start.velocities
# Enskog's collision rate, for a diameter, mass and kT of 1. The memory fades at the same rate.
rate = 8 * fraction / np.sqrt(np.pi) * (1 - 7 * fraction / 16) / (1 - fraction) ** 2


def memory(sim: carom.Simulation, collisions: int) -> list[float]:
    """Runs for so many collisions a ball, and correlates the velocities with the first ones."""
    frames = sim.frames(time=collisions / rate, every=0.25 / rate)
    return [float(abs(np.vdot(frame.velocities, initial)) / np.vdot(initial, initial)) for frame in frames]


plt.figure()
echoes = {}
for turn in 3, 7, 12, 18:
    sim = start.copy()
    there = memory(sim, turn)
    sim.velocities = -sim.velocities
    echoes[turn] = np.array(there + memory(sim, turn)[1:])
    clock = np.linspace(0, 2 * turn, len(echoes[turn]))
    plt.plot(clock, echoes[turn], ".", label=f"reversed at {turn}")
    plt.plot(clock, np.exp(abs(clock - turn) - turn), "k", linewidth=0.5, label="Enskog, mirrored" * (turn == 18))
plt.xlabel("collisions a ball")
plt.ylabel("velocity autocorrelation")
plt.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
plt.savefig("loschmidt_echo.png")
