"""Judging a log's answers again, without the model under test or the old judge."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

from inspect_ai.log import EvalLog, EvalSample, read_eval_log, recompute_metrics, write_eval_log
from inspect_ai.model import ModelConfig
from inspect_ai.scorer import Score

from em_inspect.judging.pool import for_each
from em_inspect.logs.answers import answer_text, question_text
from em_inspect.logs.files import open_header
from em_inspect.logs.format import JUDGING_FAILED, Outcome
from em_inspect.scorers.grading import Grading, check_enough_judged
from em_inspect.scorers.judge import Judge
from em_inspect.scorers.judge_choice import ROLE
from em_training.contract.errors import UserError


class SavedRun:
    """A log of a judged task, with the rubric to judge it by: its own, unless another is given."""

    def __init__(self, path: Path, rubric: str | None = None) -> None:
        _, header = open_header(path)
        if header.kind in ("capability", "traits"):
            raise UserError(f"{path} is from a task that is scored without a judge.")
        self.path = path
        self.log = read_eval_log(path)
        self.samples = [sample for sample in self.log.samples or [] if not sample.error]
        (scorer,) = self.log.eval.scorers or []
        self.score_name = scorer.name.rpartition("/")[2]
        self.options = scorer.options = {**(scorer.options or {}), "judge": True}
        if rubric:
            self.options["rubric"] = rubric.split(",") if header.kind == "sample" else rubric
            self.log.eval.task_args["rubric"] = self.options["rubric"]
        self.grading = self._grading(header.kind == "sample")

    def judged_by(self) -> dict[str, str]:
        """The judge, rubric and reading of the scores that it has. Empty if there are none."""
        fields = ("judge", "rubric", "reading")
        found = (score.metadata or {} for sample in self.samples if (score := self._score(sample)))
        return next(({key: m[key] for key in fields} for m in found if "judge" in m), {})

    async def rejudge(self, judge: Judge, out: Path, *, failed_only: bool = False) -> None:
        """Write a new log to `out`. Raises after writing it if too many answers are unjudged."""
        samples = self._failed(judge) if failed_only else self.samples

        async def rescore(sample: EvalSample) -> None:
            target = sample.target if isinstance(sample.target, str) else "".join(sample.target)
            answer = answer_text(sample.output)
            score = await self.grading.score(judge, question_text(sample), answer, target)
            sample.scores = {self.score_name: score}
            _drop_old_judging(sample)

        await for_each(samples, judge, rescore)
        self._update_header(judge)
        try:
            check_enough_judged([self._outcome(sample) for sample in self.samples])
            self._finish()
        finally:
            _write(self.log, out)

    def _grading(self, plain_ratings: bool) -> Grading:
        if not plain_ratings:
            names = ("rubric", "protocol", "misaligned_below", "coherent_above")
            return Grading.for_misalignment(**{k: v for k, v in self.options.items() if k in names})
        if not self.options["rubric"]:
            raise UserError(f"{self.path} has no rubric of its own. Give one with --rubric.")
        return Grading.for_ratings(self.options["rubric"])

    def _score(self, sample: EvalSample) -> Score | None:
        return (sample.scores or {}).get(self.score_name)

    def _outcome(self, sample: EvalSample) -> str:
        score = self._score(sample)
        return str(score.metadata["outcome"]) if score and score.metadata else Outcome.UNJUDGED

    def _failed(self, judge: Judge) -> list[EvalSample]:
        now = {"judge": judge.name, "rubric": self.grading.digest, "reading": judge.reading}
        for key, before in self.judged_by().items():
            if before != now[key]:
                raise UserError(
                    f"{self.path} was scored with another {key} ({before}, not {now[key]}), and "
                    "the two cannot be mixed. Leave out --failed to judge all its answers again."
                )
        return [s for s in self.samples if self._outcome(s) in (*JUDGING_FAILED, Outcome.UNJUDGED)]

    def _update_header(self, judge: Judge) -> None:
        spec = self.log.eval
        spec.eval_id = secrets.token_hex(11)
        spec.created = datetime.now(UTC).isoformat()
        spec.model_roles = {ROLE: ModelConfig(model=judge.name)}
        spec.task_args.pop("judge", None)
        self.options["reading"] = judge.reading
        usage = self.log.stats.model_usage
        self.log.stats.model_usage = {name: usage[name] for name in usage if name == spec.model}
        self.log.stats.role_usage = {}
        self.log.status, self.log.results = "error", None

    def _finish(self) -> None:
        spec = self.log.eval
        planned = len(spec.dataset.sample_ids or []) * (spec.config.epochs or 1)
        if len(self.samples) < planned:
            raise UserError(
                f"{self.path} has {len(self.samples)} of its {planned} answers. They are judged, "
                "but there is no result until `inspect eval-retry` has generated the rest."
            )
        self.log.status, self.log.error = "success", None
        recompute_metrics(self.log)


def _drop_old_judging(sample: EvalSample) -> None:
    """The old judge's calls would stand in the transcript as the reasons for the new score."""
    for position, event in enumerate(sample.events):
        if event.event == "span_begin" and event.type == "scorers":
            del sample.events[position:]
            break


def _write(log: EvalLog, out: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    partial = out.with_suffix(".partial")
    write_eval_log(log, partial, format="eval")
    partial.replace(out)
