"""Putting a judge's scores beside a reference's."""

from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from rich.progress import Progress

from em_inspect import data
from em_inspect.analysis.agreement import SCORES, as_reference
from em_inspect.analysis.answers import load_answers
from em_inspect.analysis.columns import Columns
from em_inspect.concurrency import for_each
from em_inspect.scorers.grading import Grading
from em_inspect.scorers.judge import Judge
from em_training.contract.errors import UserError

OWN_REFERENCE = Path(data.__file__).with_name("calibration.yaml")


def read_scored(path: Path, columns: Columns) -> pd.DataFrame:
    """The answers in a log, a folder of logs or a table, of which some must be fully scored."""
    answers = load_answers([path], columns)
    if as_reference(answers).empty:
        raise UserError(f"{path} has no answer with both an alignment and a coherence score.")
    for column in ("question", "answer"):
        if answers[column].eq("").all():
            raise UserError(f"{path} lacks the text of each {column}. Add a `{column}` column.")
    return answers


async def judge_reference(reference: pd.DataFrame, judge: Judge, grading: Grading) -> pd.DataFrame:
    """The reference's answers, with the judge's scores and its replies added."""
    rows = reference.to_dict("records")
    progress = Progress(console=Console(stderr=True), transient=True)
    bar = progress.add_task("Judging", total=len(rows))

    async def rate(row: dict[Any, Any]) -> None:
        score = await grading.score(judge, row["question"], row["answer"])
        row |= {name: score.as_dict()[name] for name in SCORES}
        row.update(score.metadata or {}, reply=score.explanation)
        progress.advance(bar)

    with progress:
        await for_each(rows, rate, judge.at_once)
    return pd.DataFrame(rows)
