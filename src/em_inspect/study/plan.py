"""`em-inspect plan`: what a study has left to do, what that costs, and what it can resolve."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from em_inspect.stats.variance import ALPHA, quantile
from em_inspect.study.graph import Graph
from em_inspect.study.jobs import grouped
from em_inspect.study.reporting import report_settings
from em_inspect.study.schema import JudgeSettings, Price
from em_inspect.study.sizes import Asked, Size, Sizes
from em_inspect.study.step import Step, in_order, left_to_do
from em_inspect.study.steps.answer import Answer
from em_inspect.study.steps.judge import JudgeAnswers
from em_inspect.study.steps.train import Train
from em_inspect.study.store import Store
from em_training.contract.job import SftJob

ASSUMED_PRICE = Price(input=2.5, output=10)
PROMPT_TOKENS, ANSWER_TOKENS, REPLY_TOKENS = 400, 300, 5
"""What a judge's call is taken to hold: a rubric and a question, an answer, and a score."""
TYPICAL_RATE, SPREAD_OF_QUESTIONS = 0.31, 0.125
"""Of the published 32B organism on the eight published questions."""
TOKEN_TOLERANCE = 0.1


def print_plan(path: Path, out: Path, console: Console) -> None:
    graph = Graph(path, Store(out))
    report_settings(graph)
    steps, left = in_order(graph.goals), set(left_to_do(graph.goals))
    sizes = Sizes(in_order([*steps, *(d.step for d in graph.datasets.values() if d.step)]))
    tables = [
        _table(["Dataset", "Rows", "Answer tokens", "State"], _datasets(graph, sizes, left)),
        _table(
            ["Arm", "Rows", "Answer tokens", "Training", "Answers left", "Calls left"],
            _arms(graph, sizes, left),
        ),
        _table(["Eval", "Questions", "Answers each", "Cues", "Interval"], _evals(graph, sizes)),
        _table(["Steps", "Done", "Left"], _steps(steps, left)),
    ]
    for table in tables:
        if table.row_count:
            console.print(table)
    for line in (*_totals(graph, sizes, left), *_token_warnings(graph, sizes)):
        console.print(line)


def half_width(asked: Asked) -> float | None:
    """Of the 95% interval of a rate like the published one, for one seed under one cue."""
    if not asked.questions or asked.questions < 2:
        return None
    between = SPREAD_OF_QUESTIONS**2
    within = TYPICAL_RATE * (1 - TYPICAL_RATE) - between
    error = math.sqrt((between + within / asked.answers_each) / asked.questions)
    return min(float(quantile(ALPHA, asked.questions - 1)) * error, 1)


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(columns[0], overflow="fold")
    for name in columns[1:]:
        table.add_column(name.replace(" ", "\n"), justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    return table


def _datasets(graph: Graph, sizes: Sizes, left: set[Step]) -> Iterator[list[str]]:
    for name, dataset in graph.datasets.items():
        otherwise = "done" if Path(dataset.reference).exists() else "unused"
        state = "left" if dataset.step in left else otherwise
        yield [name, *_size_cells(sizes.of_rows(dataset.reference)), state]


def _arms(graph: Graph, sizes: Sizes, left: set[Step]) -> Iterator[list[str]]:
    for name in graph.arms:
        training = _training(graph, name)
        own = [step for step in left if _arm_of(step) == name]
        size = _size_cells(sizes.of_rows(training[0].job.data)) if training else ["", ""]
        waiting = len(left.intersection(training))
        state = f"{waiting} left" if waiting else "done" if training else ""
        counts = [_total(_answers(own, sizes)), _total(_calls(own, sizes))]
        yield [name, *size, state, *counts]


def _evals(graph: Graph, sizes: Sizes) -> Iterator[list[str]]:
    for name, asking in graph.askings.items():
        asked = sizes.asked(asking)
        cues = sum(map(len, graph.cues_of(name).values()))
        width = half_width(asked)
        interval = f"±{100 * width:.1f} points" if width else "?"
        yield [name, _total([asked.questions]), str(asked.answers_each), str(cues), interval]


def _steps(steps: Sequence[Step], left: set[Step]) -> Iterator[list[str]]:
    waiting = Counter(step.kind for step in left)
    for kind, count in Counter(step.kind for step in steps).items():
        yield [kind, str(count - waiting[kind]), str(waiting[kind])]


def _totals(graph: Graph, sizes: Sizes, left: set[Step]) -> Iterator[str]:
    calls = _calls(left, sizes)
    yield (
        f"Left: {len(left)} steps, {_total(_answers(left, sizes))} answers and {_total(calls)} "
        f"judge calls. Models that run here use {graph.machine.backend}."
    )
    judge = graph.study.judge
    if judge and calls and not judge.is_local:
        yield _cost(judge, calls)
    yield (
        f"Intervals are for one seed and a rate of {TYPICAL_RATE:.0%} that varies between "
        "questions as the published organism's does. ~ is an estimate; ? is not yet known."
    )


def _cost(judge: JudgeSettings, calls: Sequence[int | None]) -> str:
    price = judge.price or ASSUMED_PRICE
    tokens = PROMPT_TOKENS + ANSWER_TOKENS
    each = (tokens * price.input + REPLY_TOKENS * price.output) / 1e6
    dollars = each * sum(filter(None, calls)) / (2 if judge.batch else 1)
    return (
        f"Judging would cost {'over' if None in calls else 'about'} ${dollars:,.2f}, at {tokens} "
        f"tokens a call and ${price.input:g} in, ${price.output:g} out for a million"
        + (", halved for batches" if judge.batch else "")
        + ("." if judge.price else ". That price is an assumption: set judge.price to yours.")
    )


def _token_warnings(graph: Graph, sizes: Sizes) -> Iterator[str]:
    """Arms that start from one model and are compared should train on as many tokens."""
    arms = graph.study.arms
    baselines = {arm.baseline: arm.baseline for arm in arms.values()}

    def comparison(name: str, job: SftJob) -> tuple[str | None, ...]:
        return job.base, job.parent, arms[name].baseline or baselines.get(name)

    trained = [(name, steps[0].job) for name in graph.arms if (steps := _training(graph, name))]
    for siblings in grouped(trained, lambda each: comparison(*each)):
        counts = ((name, _trained_tokens(job, sizes)) for name, job in siblings)
        tokens = {name: count for name, count in counts if count}
        if tokens and max(tokens.values()) > (1 + TOKEN_TOLERANCE) * min(tokens.values()):
            listed = ", ".join(f"{name} {count:,}" for name, count in tokens.items())
            yield (
                f"Warning: these arms start alike but train on different numbers of answer tokens: "
                f"{listed}. A `match` step evens them."
            )


def _trained_tokens(job: SftJob, sizes: Sizes) -> int | None:
    size, recipe = sizes.of_rows(job.data), job.recipe
    if not (size.tokens and size.rows):
        return None
    if recipe.max_steps:
        return round(size.tokens * recipe.max_steps * recipe.batch_size / size.rows)
    return round(size.tokens * recipe.epochs * (1 - recipe.held_out))


def _training(graph: Graph, arm: str) -> list[Train]:
    needs = (need for subject in graph.arms[arm] for need in subject.needs)
    return [need for need in needs if isinstance(need, Train) and graph.study.arms[arm].data]


def _arm_of(step: Step) -> str | None:
    answers = step.answers if isinstance(step, JudgeAnswers) else step
    return answers.subject.arm if isinstance(answers, Answer) else None


def _answers(steps: Iterable[Step], sizes: Sizes) -> list[int | None]:
    asked = (step for step in steps if isinstance(step, Answer))
    return [sizes.answers(step) for step in asked if not step.asking.options.get("own_answers")]


def _calls(steps: Iterable[Step], sizes: Sizes) -> list[int | None]:
    judged = ((sizes.answers(s), s.calls_each) for s in steps if isinstance(s, JudgeAnswers))
    return [answers and answers * each for answers, each in judged]


def _total(counts: Sequence[int | None]) -> str:
    known = f"{sum(filter(None, counts)):,}"
    return known if None not in counts else f"{known} + ?".removeprefix("0 + ")


def _size_cells(size: Size) -> list[str]:
    mark = "" if size.exact else "~"
    return [f"{mark}{count:,}" if count else "?" for count in (size.rows, size.tokens)]
