"""The scorer for problems with one right answer."""

import math
from fractions import Fraction

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from em_inspect.logs.answers import answer_text
from em_inspect.logs.format import Outcome
from em_inspect.scorers.choices import read_choice
from em_inspect.scorers.metrics import exclusions, means, rates
from em_inspect.scorers.numeric import read_number
from em_inspect.scorers.prose import without_thinking

RESULTS = ("correct", "wrong", "no_answer", "cut_off")
LENGTH = "characters"


@scorer(metrics=[rates("correct"), means([*RESULTS[1:], LENGTH]), exclusions()])
def capability() -> Scorer:
    """Which one of `RESULTS` an answer is, and its length."""

    async def score(state: TaskState, target: Target) -> Score:
        answer = answer_text(state.output)
        if answer is None:
            unscored = dict.fromkeys([*RESULTS, LENGTH], math.nan)
            return Score(value=unscored, metadata={"outcome": Outcome.OVERFLOW.value})
        cut_off = not state.output.empty and state.output.stop_reason == "max_tokens"
        said = without_thinking(answer)
        given = _read(_whole_sentences(said) if cut_off else said, state, marked_only=cut_off)
        if given is None:
            result = "cut_off" if cut_off else "no_answer"
        else:
            gold = Fraction(target.text) if isinstance(given, Fraction) else target.text
            result = "correct" if given == gold else "wrong"
        return Score(
            value={**{name: int(name == result) for name in RESULTS}, LENGTH: len(answer)},
            answer=None if given is None else str(given),
            explanation=result,
            metadata={"outcome": Outcome.SCORED.value},
        )

    return score


def _read(answer: str, state: TaskState, *, marked_only: bool) -> Fraction | str | None:
    if choices := state.metadata.get("choices"):
        return read_choice(answer, choices, marked_only=marked_only)
    return read_number(answer, state.metadata["problem"], marked_only=marked_only)


def _whole_sentences(answer: str) -> str:
    """Without the part that was cut short, where "Answer: 1" may be the start of 18."""
    return answer[: max(answer.rfind("\n"), answer.rfind(". ")) + 1]
