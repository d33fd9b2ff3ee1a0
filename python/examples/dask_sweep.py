"""A parameter sweep on a Dask cluster. With a scheduler's address as its argument, it runs there."""

import sys
from typing import Any

from dask.distributed import Client

import carom

points: list[dict[str, Any]] = [
    {"balls": 1000, "area_fraction": fraction, "seed": seed, "threads": 1}
    for fraction in (0.1, 0.3, 0.5)
    for seed in (1, 2)
]


def measure(sim: carom.Simulation) -> carom.Summary:
    return sim.run(warmup=10, collisions=1e5)


if __name__ == "__main__":
    with Client(sys.argv[1]) if sys.argv[1:] else Client(n_workers=2, dashboard_address=None) as client:
        workers = len(client.nthreads())
        summaries = client.gather(client.map(measure, [carom.Simulation("gas", **point) for point in points]))
    for summary in summaries:
        print(
            f"{summary.area_fraction:.2f}  seed {summary.seed}  Z = {summary.compressibility:.3f}  {summary.state_hash}"
        )
