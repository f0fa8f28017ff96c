"""Measures everything, and rewrites docs/performance.md. Name parts to run only those."""

import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

from benchmarks import duels, limits, table, training, waiting
from docs.generate import DOCS, fill
from gtrl_experiments import figures
from gtrl_experiments.study import markdown_table


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    info = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    simd = " with AVX-512" * ("avx512f" in info.get("flags", ""))
    return (
        f"Measured on {os.cpu_count()} cores ({info.get('model name', platform.machine())}{simd}), "
        f"under Python {platform.python_version()} and Numba {version('numba')}."
    )


def chart(ratios: np.ndarray) -> bytes:
    names = [f"{duel.path}  /  {duel.peer_name}" for duel in duels.DUELS]
    low, middle, high = np.quantile(ratios, (0, 0.5, 1), axis=1)
    with figures.style():
        figure, (axes,) = figures.panels(figsize=(7.5, 4.6))
        spread = (middle - low, high - middle)
        axes.errorbar(middle, names, xerr=spread, fmt="o", color=figures.COLOURS[0])
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xscale="log", xlabel="Our rate over the peer's", ylim=(len(names) - 0.5, -0.5))
        axes.xaxis.set_major_formatter("{x:g}×")
        return figures.as_files({"speed": figure})["speed.png"]


def beside_peers() -> str:
    rates = np.array([duels.fight(duel) for duel in duels.DUELS])
    ratios = rates[..., 0] / rates[..., 1]
    (DOCS / "images" / "speed.png").write_bytes(chart(ratios))
    rows = [
        [
            duel.path,
            f"{duels.brief(ours)} {duel.unit}/s",
            duel.peer_name,
            duels.brief(theirs),
            f"**{np.median(ratio):.3g}×** ({ratio.min():.3g}–{ratio.max():.3g})",
        ]
        for duel, (ours, theirs), ratio in zip(
            duels.DUELS, np.median(rates, axis=1), ratios, strict=True
        )
    ]
    header = ["Our path", "Our rate", "Peer", "Its rate", "Ratio"]
    return f"{markdown_table(header, rows)}\n\n{hardware()}"


PARTS = {
    "training": lambda: markdown_table(
        ["Our path", "", "Beside", "", "Ratio"], list(training.rows())
    ),
    "waiting": lambda: markdown_table(["Wait", "Seconds"], list(waiting.rows())),
    "duels": beside_peers,
    "limits": lambda: markdown_table(["What", "Measured"], list(limits.rows())),
    "table": lambda: "\n\n".join(table.tables(list(table.SIZES))),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(text := PARTS[part](), end="\n\n", flush=True)
        fill(DOCS / ("timings.md" if part == "table" else "performance.md"), part, text)
