"""Do the intervals hold? Run: python -m benchmarks.coverage"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from em_inspect.stats.intervals import difference_reach, rate_bounds
from em_inspect.stats.variance import ALPHA, Floats, quantile, rate_term, spread_of

CORRELATION = 0.07
"""Gives the spread seen between eight published questions: 16% to 49% around a rate of 31%."""
SEED_NOISE = 0.25
"""About this SD on the log-odds scale, or 5 points at a rate of 30%."""
QUESTIONS = (8, 16, 64, 256)
RATES = (0.01, 0.05, 0.1, 0.3, 0.5)
SEEDS = (1, 2, 3, 5)
RUNS = 4_000


class Design(NamedTuple):
    questions: int
    answers: int
    """For each question and seed."""
    seeds: int
    rate: float
    seed_noise: float = 0


class Outcome(NamedTuple):
    coverage: float
    width: float
    """As a multiple of the t interval's."""
    false_verdicts: float
    question_t_coverage: float


def simulate(design: Design, runs: int, random: np.random.Generator) -> Outcome:
    """Two identical arms meet the same questions, each with training seeds of its own."""
    questions, answers, seeds, rate, seed_noise = design
    scale = 1 / CORRELATION - 1
    by_question = random.beta(rate * scale, (1 - rate) * scale, (runs, 1, questions))
    by_seed = random.normal(0, seed_noise, (2, runs, seeds, 1)).clip(-1, 1)
    flagged = random.binomial(answers, by_question + by_seed * by_question * (1 - by_question))
    arm, twin = (rate_term(counts, np.full(counts.shape, answers)) for counts in flagged)
    low, high = rate_bounds(spread_of(arm))
    contrast = spread_of(arm, -twin)
    over_questions, over_seeds = (_t_reach(flagged[0].mean(axis) / answers) for axis in (1, 2))
    return Outcome(
        coverage=np.mean((low <= rate) & (rate <= high)),
        width=np.mean(high - low) / np.mean(2 * np.maximum(over_questions, over_seeds)),
        false_verdicts=np.mean(abs(contrast.value) > difference_reach(contrast)),
        question_t_coverage=np.mean(abs(arm.value - rate) <= over_questions),
    )


def _t_reach(rates: Floats) -> Floats:
    size = rates.shape[1]
    if size == 1:
        return np.zeros(len(rates))
    return quantile(ALPHA, size - 1) * rates.std(1, ddof=1) / np.sqrt(size)


def designs() -> list[Design]:
    """Each size with 2 answers a question and with about 2,000 a seed, and seeds alike or not."""
    return [
        Design(questions, answers, seeds, rate, noise)
        for questions, seeds, rate in product(QUESTIONS, SEEDS, RATES)
        for answers in (2, round(2000 / questions))
        for noise in ((0, SEED_NOISE) if seeds > 1 else (0,))
    ]


def main() -> None:
    random = np.random.default_rng(0)
    cells = pd.DataFrame(d._asdict() | simulate(d, RUNS, random)._asdict() for d in designs())
    rows = ["questions", "seeds"]
    table = 100 * cells.pivot_table("coverage", rows, "rate", "min")
    table = table.map("{:.1f}".format).rename(columns="{:.0%}".format)
    widths = cells[cells["rate"] == 0.3].groupby(rows)["width"].max()
    worst = cells.groupby(rows).agg({"false_verdicts": "max", "question_t_coverage": "min"})
    table["Width at 30%"] = widths.map("{:.2f}".format)
    table["False verdicts"] = worst["false_verdicts"].map("{:.1%}".format)
    table["t over questions"] = worst["question_t_coverage"].map("{:.0%}".format)
    table = table.reset_index().rename(columns={name: name.title() for name in rows})
    print(table.to_markdown(index=False, disable_numparse=True, tablefmt="github"))


if __name__ == "__main__":
    main()
