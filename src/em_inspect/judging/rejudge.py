"""Judging many logs and tables with one judge."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from em_inspect.judging.logs import SavedRun
from em_inspect.judging.saved import SavedAnswers
from em_inspect.judging.tables import SavedTable
from em_inspect.logs.files import find_logs, open_header
from em_inspect.scorers.judge import Judge
from em_inspect.scorers.judge_choice import judge_model
from em_training.contract.errors import UserError


async def rejudge_files(
    paths: Sequence[Path],
    *,
    judge: str | None = None,
    rubric: str | None = None,
    reading: Any = None,
    failed_only: bool = False,
    out: Path | None = None,
    judge_settings: dict[str, Any] | None = None,
    on_written: Callable[[Path], None] = lambda path: None,
) -> None:
    """Write a judged copy of each log or table. One that fails does not stop the others."""
    files = list(_files(paths))
    if not files:
        raise UserError(f"There are no logs to judge in {', '.join(map(str, paths))}.")
    judges: dict[tuple[str | None, str | None], Judge] = {}
    problems = []
    for path in files:
        saved: SavedAnswers[Any] = (SavedRun if path.suffix == ".eval" else SavedTable)(
            path, rubric
        )
        destination = saved.destination(out)
        before = saved.judged_by() if failed_only else {}
        name, how = judge or before.get("judge"), reading or before.get("reading")
        if (name, how) not in judges:
            judges[name, how] = await Judge.connect(judge_model(name, **judge_settings or {}), how)
        try:
            await saved.rejudge(judges[name, how], destination, failed_only=failed_only)
            on_written(destination)
        except UserError as problem:
            problems.append(str(problem))
    if problems:
        raise UserError("\n".join(problems))


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for log in find_logs([path], finished_only=False):
            scorers = open_header(log)[0].eval.scorers or []
            if any((scorer.options or {}).get("rubric") for scorer in scorers):
                yield log
