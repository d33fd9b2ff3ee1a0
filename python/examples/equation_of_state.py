"""The pressure of hard disks, beside Henderson's formula."""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import carom


def henderson(fraction: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.asarray((1 + fraction**2 / 8) / (1 - fraction) ** 2)


fractions = np.linspace(0.05, 0.6, 12)
runs = [carom.Simulation("gas", balls=1000, area_fraction=each).run(warmup=10, collisions=1e5) for each in fractions]
measured = [run.compressibility for run in runs]

curve = np.linspace(0, 0.62)
plt.figure()
plt.plot(curve, henderson(curve), label="Henderson")
plt.errorbar(fractions, measured, [run.compressibility_error for run in runs], fmt="o", label="carom")
plt.xlabel("area fraction")
plt.ylabel("Z = PA / NkT")
plt.legend()
plt.savefig("equation_of_state.png")
