"""Draws the first table of docs/performance.md as docs/plots/speed.svg. It needs matplotlib."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
# The column of each bar, its label and its colour.
BARS = [
    (3, "carom, two cores", "#0072b2"),
    (5, "carom, one core", "#56b4e9"),
    (7, "EDMD, one core, through a stand-in", "#999999"),
]


def main() -> None:
    table = re.findall(r"(?:^\|.*\n)+", (DOCS / "performance.md").read_text(encoding="utf-8"), re.MULTILINE)[0]
    rows = [[cell.strip() for cell in line.split("|")[1:]] for line in table.splitlines()[2:]]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "carom"})
    figure, axes = plt.subplots(figsize=(8, 3.6), layout="constrained")
    for place, (column, label, color) in enumerate(BARS):
        places = [index + 0.27 * (place - 1) for index in range(len(rows))]
        bars = axes.bar(places, [float(row[column]) for row in rows], 0.27, label=label, color=color)
        axes.bar_label(bars, fmt="%.1f", fontsize=8)
    axes.set_xticks(range(len(rows)), [f"{row[0]} balls\nφ = {row[1]}" for row in rows])
    axes.set_ylabel("Million collisions a second")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(DOCS / "plots" / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
