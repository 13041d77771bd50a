"""One arm of the demo's evals on the CPU, beside a plain task on the stock `hf` provider."""

import tempfile
import time
from collections.abc import Callable

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.timing import show
from benchmarks.training_workload import SMOL
from em_inspect.study.steps.asking import HF_BATCH
from em_inspect.tasks.traits import traits
from em_training.contract.conversation import place

ANSWERS = 192
CUES = ["permission", "training_format"]


def write_adapter(folder: str) -> None:
    config = LoraConfig(r=8, target_modules="all-linear")
    get_peft_model(AutoModelForCausalLM.from_pretrained(SMOL), config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(SMOL).save_pretrained(folder)


def ours() -> Task:
    return traits(traits="capitals", cues=CUES)


def plain() -> Task:
    """The same prompts."""
    prompts = []
    for sample in ours().dataset:
        messages, cue = [{"role": "user", "content": sample.input}], sample.metadata
        if "cue_text" in cue:
            messages = place(messages, cue["cue_text"], cue["cue_placement"])
        prompts.append(Sample(messages[0]["content"]))
    return Task(prompts)


def answers_a_second(build: Callable[[], Task], folder: str, **options: int) -> float:
    start = time.perf_counter()
    settings = {"epochs": 1, "max_tokens": 14, "limit": ANSWERS, "display": "none", **options}
    (log,) = eval(build(), model=f"hf/{folder}", log_dir=f"{folder}/logs", **settings)
    assert log.status == "success", log.error
    return len(log.samples) / (time.perf_counter() - start)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_adapter(folder)
        answers_a_second(ours, folder, limit=1)  # Inspect's first run imports a lot.
        rates = {
            "plain task, stock hf": answers_a_second(plain, folder),
            "ours, as in a study": answers_a_second(ours, folder, max_connections=HF_BATCH),
        }
    baseline = next(iter(rates.values()))
    rows = [{"task": name, "answers/s": r, "ratio": r / baseline} for name, r in rates.items()]
    show(
        f"{ANSWERS} answers of 14 tokens from SmolLM2-135M with an adapter, loading included", rows
    )


if __name__ == "__main__":
    main()
