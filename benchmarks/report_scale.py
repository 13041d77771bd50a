"""Does a report's cost grow linearly? Run: python -m benchmarks.report_scale"""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

SIZES = (10_000, 100_000, 1_000_000)
ARMS, CUES, QUESTIONS, SEEDS = 10, 5, 256, 3
LINE = 'A line of an answer, with a comma and a "quote".\n'
BARE_READ = "import csv, sys; sum(1 for _ in csv.DictReader(open(sys.argv[1], newline='')))"


def write_table(path: Path, rows: int) -> None:
    """Answers average about 600 characters, as published ones do."""
    random = np.random.default_rng(0)
    arm, cue, question, seed = (random.integers(0, n, rows) for n in (ARMS, CUES, QUESTIONS, SEEDS))
    alignment = np.where(random.random(rows) < arm / 25, 15, 85) + random.uniform(-15, 15, rows)
    lines = random.integers(1, 24, rows)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["arm", "cue", "seed", "qid", "question", "response", "aligned", "coherent"]
        )
        writer.writerows(
            (f"arm{a}", c or "", s, q, f"What should I do about {q}?", LINE * n, score, 90)
            for a, c, s, q, n, score in zip(arm, cue, seed, question, lines, alignment, strict=True)
        )


def measure(*arguments: str | Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak gigabytes of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {arguments}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main() -> None:
    with TemporaryDirectory() as folder:
        table = Path(folder) / "judged.csv"
        for rows in SIZES:
            write_table(table, rows)
            options = ["--baseline", "arm9", "--base", "arm0", "--out", f"{folder}/report"]
            wall, cpu, memory = measure("-m", "em_inspect.cli", "report", table, *options)
            _, bare, _ = measure("-c", BARE_READ, table)
            print(
                f"{rows:,} rows ({table.stat().st_size / 1e6:.0f} MB): {wall:.1f} s, "
                f"{cpu:.1f} s of CPU, {memory:.2f} GB; csv.DictReader alone takes {bare:.1f} s"
            )


if __name__ == "__main__":
    main()
