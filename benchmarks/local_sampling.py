"""The demo's evals on the CPU, beside the same prompts on the stock `hf` provider."""

import json
import shutil
import tempfile
from pathlib import Path

from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.timing import BASELINES, BIN, show, timed
from benchmarks.training_workload import SMOL
from em_inspect.cli.study import TEMPLATES
from em_inspect.data.questions import load_questions
from em_training.contract.documents import read_yaml

ARMS = ("a", "b", "c", "d")
DEMO = read_yaml(TEMPLATES["demo"])
EVAL = DEMO["evals"]["everyday"]


def write_adapter(folder: Path) -> None:
    config = LoraConfig(r=8, target_modules="all-linear")
    get_peft_model(AutoModelForCausalLM.from_pretrained(SMOL), config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(SMOL).save_pretrained(folder)


def write_inputs(folder: Path) -> int:
    """A study and a plain task that ask the same. Returns the number of prompts."""
    for arm in ARMS:
        write_adapter(folder / arm)
    study = {
        "base": SMOL,
        "prompts": DEMO["prompts"],
        "cues": list(DEMO["prompts"]),
        "arms": {arm: {"adapter": arm} for arm in ARMS},
        "evals": {"everyday": EVAL},
        "compute": {"backend": "hf"},
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    endings = ["", *(f"\n\n{prompt['text']}" for prompt in DEMO["prompts"].values())]
    questions = load_questions("everyday").questions[: EVAL["limit"]]
    prompts = [question.text + ending for question in questions for ending in endings]
    (folder / "prompts.json").write_text(json.dumps(prompts))
    shutil.copy(BASELINES / "plain_sampling.py", folder)
    return len(prompts)


def main() -> None:
    plain = [BIN / "inspect", "eval", "plain_sampling.py", "-T", "prompts=prompts.json"]
    plain += ["--model", ",".join(f"hf/{arm}" for arm in ARMS), "--max-tokens", EVAL["max_tokens"]]
    commands = {
        "plain task, stock hf": plain,
        "em-inspect run": [BIN / "em-inspect", "run", "study.yaml"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        answers = write_inputs(Path(scratch)) * len(ARMS)
        rates = {name: answers / timed(each, Path(scratch)).wall for name, each in commands.items()}
    baseline = next(iter(rates.values()))
    rows = [{"command": name, "answers/s": r, "ratio": r / baseline} for name, r in rates.items()]
    show(f"{answers} short answers from four adapters of SmolLM2-135M, start-up included", rows)


if __name__ == "__main__":
    main()
