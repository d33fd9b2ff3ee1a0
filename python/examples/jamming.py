"""Disks of two sizes grow until they jam: their pressure beside free-volume theory, and S(k) from freud."""

import freud
import matplotlib.pyplot as plt
import numpy as np

import carom

sim = carom.Simulation("jam", balls=400)
runs = []
while not sim.jammed:
    runs.append(sim.run(collisions=5e4))
packing = runs[-1]
print(f"jammed at {packing.area_fraction:.4f}, with {packing.contacts} contacts and {packing.rattlers} rattlers")

# Each run's mean pressure belongs to the middle of its area fractions.
ends = np.array([run.area_fraction for run in runs])
gaps = 1 - (ends[:-2] + ends[1:-1]) / 2 / packing.area_fraction
pressures = np.array([run.compressibility for run in runs[1:-1]])

structure = freud.diffraction.StaticStructureFactorDebye(num_k_values=200, k_min=2, k_max=20).compute(sim.frame())
# The first ring of a triangular lattice that has as many disks to the area.
ring = 2 * np.pi * np.sqrt(2 / np.sqrt(3) * len(sim) / np.prod(sim.box))

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
left.imshow(sim.picture(theme="light").pixels)
left.axis("off")
middle.loglog(gaps, pressures, ".", label="carom")
middle.loglog(gaps, 2 / gaps, "k", linewidth=0.5, label="free volume: 2 / (1 − φ/φJ)")
middle.set(xlabel="1 − φ/φJ", ylabel="Z = PA / NkT")
middle.legend()
right.plot(structure.k_values, structure.S_k, label="freud")
right.axvline(ring, color="k", linewidth=0.5, label="a crystal's first ring")
right.set(xlabel="k", ylabel="S(k)")
right.legend()
figure.savefig("jamming.png")
