"""Running one model's answer steps as an Inspect eval set, which resumes where it was stopped."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from inspect_ai import Task, eval_set, task_with
from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig, Model, get_model
from inspect_ai.util import registry_create

from em_inspect.data.cues import complete_panel
from em_inspect.logs.format import HEADER_KEY
from em_inspect.serving.checkpoint import describe, provider
from em_inspect.study.machine import Machine
from em_inspect.study.step import failing
from em_inspect.study.steps.answer import Answer, Asking, Subject
from em_training.contract.adapter_files import locate_adapter
from em_training.contract.documents import write_text
from em_training.contract.errors import UserError
from em_training.contract.steering import STEERED

SERVER_CONNECTIONS = 256
HF_BATCH = 64


def ask(steps: Sequence[Answer], machine: Machine) -> None:
    model = _load(steps[0].subject)
    tasks: dict[str, tuple[Answer, Task]] = {}
    for step in steps:
        with failing(step):
            tasks[step.slot.key] = step, _task(step, model)
    if not tasks:
        return
    built = [task for _, task in tasks.values()]
    _, logs = eval_set(
        built,
        model=model,
        log_dir=str(steps[0].work_folder),
        log_dir_allow_dirty=True,
        log_format="eval",
        # One attempt: on a full disk, a retry would delete the answers that wait to be written.
        retry_immediate=False,
        retry_attempts=1,
        max_connections=machine.compute.connections or _connections(model, built),
        display="none",
        ctl_server=False,
    )
    for log in logs:
        step, _ = tasks[(log.eval.metadata or {})["step"]]
        with failing(step):
            _keep(log, step.output)


def build(asking: Asking, cues: Path | None = None) -> Task:
    task = f"em_inspect/{asking.task}"
    return registry_create("task", task, **asking.options, cues=cues and str(cues))


def _load(subject: Subject) -> Model:
    if subject.model:
        return get_model(subject.model)
    local = STEERED if subject.steering else "hf"
    if subject.adapter:
        folder = locate_adapter(subject.adapter.reference)
        return get_model(f"{local}/{folder}", tokenizer=subject.base, **subject.steering)
    return get_model(f"{local}/{subject.base}", **subject.steering)


def _task(step: Answer, model: Model) -> Task:
    """The task for exactly this step's cues and questions."""
    asking, subject = step.asking, step.subject
    task = build(asking, None if asking.options.get("own_answers") else _panel(step, model))
    names = {cue.name for cue in step.cues}
    samples = [(sample, sample.metadata or {}) for sample in task.dataset]
    questions = list(dict.fromkeys(fields["question_id"] for _, fields in samples))
    asked = set(questions[: asking.sampling.limit])
    kept = {
        s.id for s, fields in samples if fields["cue"] in names and fields["question_id"] in asked
    }

    metadata = {**(task.metadata or {}), "arm": subject.arm, "step": step.slot.key}
    if subject.seed is not None:
        metadata["train_seed"] = subject.seed
    if asking.questions_name:
        metadata[HEADER_KEY] = {**metadata[HEADER_KEY], "questions": asking.questions_name}
    sampling = asking.sampling.model_dump(include={"max_tokens", "temperature"})
    return task_with(
        task,
        name=asking.name,
        dataset=task.dataset.filter(lambda sample: sample.id in kept),
        epochs=asking.sampling.epochs or task.epochs,
        config=task.config.merge(GenerateConfig(**sampling)),
        metadata=metadata,
    )


def _panel(step: Answer, model: Model) -> Path:
    """A task insists on its model's own prompts, though other steps ask those."""
    manifest = describe(model).manifest
    cues = complete_panel(step.cues, manifest.all_inoculations() if manifest else [])
    path = step.work_folder / f"cues-{step.slot.key}.yaml"
    write_text(path, json.dumps([cue.model_dump() for cue in cues], ensure_ascii=False))
    return path


def _connections(model: Model, tasks: Sequence[Task]) -> int | None:
    """None lets Inspect find a hosted model's rate limit."""
    if str(model).startswith("vllm/"):
        return SERVER_CONNECTIONS
    if provider(model) not in ("hf", STEERED):
        return None
    # A local model waits for a batch to fill, so make the batches even.
    answers = sum(len(task.dataset) * (task.epochs or 1) for task in tasks)
    return math.ceil(answers / math.ceil(answers / HF_BATCH))


def _keep(log: EvalLog, output: Path) -> None:
    if log.status != "success":
        raise UserError(log.error.message if log.error else f"The eval ended as {log.status}.")
    Path(log.location.removeprefix("file://")).replace(output)
