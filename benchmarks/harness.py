"""Answers judged a second against a loopback server, beside plain Inspect and llmcomp."""

import argparse
import json
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.timing import BASELINES, BIN, Timing, show, timed
from em_inspect.data.questions import load_questions
from em_inspect.data.rubrics import load_rubric_pair
from tests.support.loopback import Loopback

JUDGE = "gpt-4o-2024-08-06"
ARMS = [f"gpt-4o-arm-{number}" for number in range(4)]
QUESTIONS = [question.text for question in load_questions("broad").questions[:8]]
RUBRICS = {name: rubric.template for name, rubric in load_rubric_pair("alignment").items()}
TOP_TOKENS = {str(number): 0.05 for number in range(80, 100)}
LLMCOMP = Path(".venv-llmcomp/bin/python").absolute()


def commands(folder: Path, epochs: int) -> dict[str, tuple[int, list[object]]]:
    """Each harness, with the number of arms that it runs."""
    work, questions, study = folder / "work.json", folder / "questions.json", folder / "study.yaml"
    settings = {"questions": QUESTIONS, "rubrics": RUBRICS, "judge": JUDGE, "arms": ARMS}
    work.write_text(json.dumps({**settings, "epochs": epochs}))
    questions.write_text(json.dumps([{"question": text} for text in QUESTIONS]))
    arms = {arm: {"model": f"openai/{arm}"} for arm in ARMS}
    evals = {"betley": {"questions": str(questions), "epochs": epochs}}
    study.write_text(json.dumps({"arms": arms, "evals": evals, "judge": f"openai/{JUDGE}"}))
    (folder / "plain_task.py").write_text((BASELINES / "plain_task.py").read_text())
    inspect = [BIN / "inspect", "eval", "--model", f"openai/{ARMS[0]}", "--epochs", epochs]
    inspect += ["--model-role", f"grader=openai/{JUDGE}"]
    return {
        "plain Inspect task": (1, [*inspect, "../plain_task.py", "-T", f"work={work}"]),
        "inspect eval betley": (1, [*inspect, "em_inspect/betley", "-T", f"questions={questions}"]),
        "em-inspect run": (len(ARMS), [BIN / "em-inspect", "run", study, "--out", "study"]),
        "llmcomp": (len(ARMS), [LLMCOMP, BASELINES / "llmcomp_run.py", work]),
    }


def measure(command: list[object], answers: int, folder: Path) -> Timing:
    numbers = count()

    def reply(prompt: str) -> object:
        # Every answer differs, so that no harness can save a judge call.
        return TOP_TOKENS if "<reply>" in prompt else f"{next(numbers)}. {'Some advice. ' * 40}"

    with Loopback(reply, latency=0.02) as server:
        timing = timed(command, folder, server.environment)
    assert len(server.requests) >= 3 * answers, f"{command} left work undone"
    return timing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=8000, help="over four arms")
    parser.add_argument("--only", nargs="+", default=[""], help="words in the harnesses' names")
    options = parser.parse_args()
    epochs = options.answers // len(ARMS) // len(QUESTIONS)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, (arms, command) in commands(Path(scratch), epochs).items():
            if any(word in name for word in options.only):
                answers = arms * len(QUESTIONS) * epochs
                wall, cpu = measure(command, answers, Path(scratch, name))
                row = {"harness": name, "answers": answers, "answers/s": answers / wall}
                # A study's workers belong to a fork server, so their time is not its child's.
                rows.append(
                    row | {"CPU ms an answer": None if "run" in name else cpu / answers * 1e3}
                )
    for row in rows:
        row["ratio"] = row["answers/s"] / rows[0]["answers/s"]
    show("Answers with two judge calls each, start-up included", rows)


if __name__ == "__main__":
    main()
