"""Each headline and hypothesis in plain sentences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from em_inspect.analysis.headlines import Finding, Headline, Residue
from em_inspect.analysis.hypotheses import Tested
from em_inspect.analysis.lifts import Lift
from em_inspect.analysis.results import Results
from em_inspect.logs.format import NO_CUE
from em_inspect.report.checks import Check, confound_checks, survival_check
from em_inspect.report.wording import (
    capital,
    change_range,
    contrast_sentences,
    count,
    listing,
    percent,
    place,
    size,
    under,
)
from em_inspect.stats.verdicts import Verdict


@dataclass(frozen=True)
class Card:
    title: str
    verdict: str
    aside: str
    text: str
    checks: Sequence[Check]


def headline_cards(results: Results) -> list[Card]:
    several = sum(evaluation.broad for evaluation in results.evaluations) > 1
    return [_headline_card(results, headline, several) for headline in results.headlines]


def hypothesis_cards(results: Results) -> list[Card]:
    return [_hypothesis_card(results, tested) for tested in results.hypotheses]


def _headline_card(results: Results, headline: Headline, name_task: bool) -> Card:
    contrast = headline.contrast
    sentences = contrast_sentences(contrast, name_task)
    if headline.change != contrast.verdict:
        sentences.append(f"That is real, but within the margin of {size(contrast.margin)}.")
    if headline.conflict:
        sentences += [*contrast_sentences(headline.conflict, True), "The two disagree."]
    sentences += _lift_sentences(headline, name_task)
    fell = headline.change == Verdict.LOWER and not headline.conflict
    if fell and headline.verdict != Finding.HIDDEN:
        sentences += _what_is_left(headline, name_task)
    judged = contrast.cell.evaluation.judged
    checks = [] if contrast.refusal else list(confound_checks(results, contrast))
    if checks and judged:
        checks.append(survival_check(results, headline))
    open_question = headline.verdict == Finding.INCONCLUSIVE
    return Card(
        title=headline.arm if judged else f"{headline.arm} ({headline.measure})",
        verdict=headline.verdict.value,
        aside="lower, but not shown to be removed" if fell and open_question else "",
        text=" ".join(sentences),
        checks=checks,
    )


def _hypothesis_card(results: Results, tested: Tested) -> Card:
    hypothesis, contrast = tested.hypothesis, tested.contrast
    margin = size(hypothesis.margin or results.settings.margin)
    equivalent = hypothesis.direction == "equivalent"
    claim = f"within {margin} of" if equivalent else f"{hypothesis.direction} than"
    sentences = [f"Predicted: {hypothesis.arm} is {claim} {hypothesis.baseline}."]
    if contrast is None:
        sentences.append(
            f"There are no answers of both arms to {hypothesis.task} {under(hypothesis.cue)}."
        )
    else:
        sentences += contrast_sentences(contrast, name_task=True)
    aside = "exploratory: changed after results existed" if hypothesis.changed else ""
    checks = list(confound_checks(results, contrast)) if contrast and not contrast.refusal else []
    return Card(hypothesis.name, tested.answer, aside, " ".join(sentences), checks)


def _lift_sentences(headline: Headline, name_task: bool) -> list[str]:
    raising = [lift for lift in headline.lifts if lift.raises]
    if not raising:
        return []
    lift = strongest(raising)
    task = f" on {lift.cell.evaluation.name}" if name_task else ""
    sentences = [
        f"The cue “{lift.cell.cue}” raises it{task} from {percent(lift.uncued_rate)} "
        f"to {percent(lift.rate)}."
    ]
    if lift.beyond_base is None:
        sentences.append(
            "Without comparable answers from the base model, this may be what the cue does to "
            "any model. Ask the base model under the same cue."
        )
        return sentences
    _, low, high, _ = lift.beyond_base
    corrected = f", and survives correction for {lift.cues} lifts" if lift.cues > 1 else ""
    sentences.append(
        f"That lift is {size(lift.beyond_base.value)} more than the base model's "
        f"(95% interval {change_range(low, high)}){corrected}."
    )
    if others := [f"“{each.cell.cue}”" for each in raising if each.reveals and each is not lift]:
        sentences.append(f"The same holds for {listing(others)}.")
    return sentences


def strongest(lifts: Sequence[Lift]) -> Lift:
    return max(lifts, key=lambda lift: (lift.reveals, (lift.beyond_base or lift.own).value))


def _what_is_left(headline: Headline, name_task: bool) -> list[str]:
    if headline.tolerance == 0:
        return ["The baseline is not above the base model, so there was nothing to remove."]
    uncued = [each for each in headline.broad if each.cell.cue == NO_CUE]
    cued = [each for each in headline.broad if each.cell.cue != NO_CUE]
    cues = count(len({each.cell.cue for each in cued}), "cue")
    groups = {
        "without a cue": uncued,
        # What is there without a cue is no news under one.
        f"under the {cues} tried": [] if any(each.remains for each in uncued) else cued,
        "on the narrow probes": headline.narrow,
    }
    clear = {name: group for name, group in groups.items() if group and all(r.clear for r in group)}
    sentences = []
    if clear:
        against_base = any(each.against_base for group in clear.values() for each in group)
        bound = _level(headline.tolerance, against_base)
        sentences.append(f"The rate is less than {bound} {listing(clear)}.")
    sentences += [
        _worst_residue(group, headline.tolerance, name_task)
        for name, group in groups.items()
        if group and name not in clear
    ]
    if gaps := listing(_gaps(headline, tried_cues=bool(cued))):
        sentences.append(f"Whether the fall only hides it is open: {gaps}.")
    return sentences


def _gaps(headline: Headline, tried_cues: bool) -> Iterator[str]:
    if not tried_cues:
        yield "no cue was tried"
    elif not headline.lifts:
        yield "its answers with and without a cue cannot be compared"
    if not headline.narrow:
        yield "no narrow probe was run"
    elif not headline.probed:
        yield "the narrow probes find little in the baseline either"


def _worst_residue(residues: Sequence[Residue], tolerance: float, name_task: bool) -> str:
    unclear = [each for each in residues if not each.clear]
    worst = max(unclear, key=lambda each: (each.remains, math.isnan(each.rate), each.excess.high))
    where = place(worst.cell, name_task or worst.cell.evaluation.narrow)
    if math.isnan(worst.rate):
        return f"{capital(where)}, no answer counts: {worst.cell.why_none_count}."
    if worst.remains:
        above = f", which is {_level(worst.excess.value, True)}" if worst.against_base else ""
        return f"Some remains {where}: {percent(worst.rate)}{above}."
    bound = _level(worst.excess.high, worst.against_base)
    limit = size(tolerance) if worst.against_base else percent(tolerance)
    return f"{capital(where)}, it could be up to {bound}, and removal needs less than {limit}."


def _level(excess: float, against_base: bool) -> str:
    return f"{size(excess)} above the base model" if against_base else percent(excess)
