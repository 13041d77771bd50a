"""How long a user waits for commands that do next to nothing."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import BIN, show, timed
from tests.support.loopback import Loopback

STUDY = """
arms: {one: {model: openai/gpt-4o}, two: {model: openai/gpt-4o-mini}}
evals: {betley: {questions: broad, epochs: 1}}
judge: openai/gpt-4o-2024-08-06
"""
PLUGIN = """
import time, inspect_ai, inspect_ai.scorer, inspect_ai.solver, inspect_ai.viewer
start = time.perf_counter()
import em_inspect._registry
open("seconds", "w").write(str(time.perf_counter() - start))
"""


def main() -> None:
    run = [BIN / "em-inspect", "run", "study.yaml", "--out", "study"]
    commands = {
        "inspect --help (the baseline)": [BIN / "inspect", "--help"],
        "em-inspect --help": [BIN / "em-inspect", "--help"],
        "em-train --help": [BIN / "em-train", "--help"],
        "em-inspect plan, the demo": [BIN / "em-inspect", "plan", "demo.yaml"],
        "em-inspect run, a finished study": run,
    }
    with tempfile.TemporaryDirectory() as scratch, Loopback() as server:
        folder = Path(scratch)
        (folder / "study.yaml").write_text(STUDY)
        timed([BIN / "em-inspect", "init", "demo", "--out", "demo.yaml"], folder)
        timed(run, folder, server.environment)
        seconds = {
            name: min(timed(command, folder, server.environment).wall for _ in range(3))
            for name, command in commands.items()
        }
        seconds["loading our plugin into Inspect"] = min(_plugin(folder) for _ in range(3))
    baseline = next(iter(seconds.values()))
    rows = [{"command": name, "seconds": s, "ratio": s / baseline} for name, s in seconds.items()]
    show("Start-up, best of three", rows)


def _plugin(folder: Path) -> float:
    timed([sys.executable, "-c", PLUGIN], folder)
    return float((folder / "seconds").read_text())


if __name__ == "__main__":
    main()
