"""Each headline and hypothesis in plain sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from em_inspect.analysis.headlines import Finding, Headline, Residue
from em_inspect.analysis.hypotheses import Tested
from em_inspect.analysis.lifts import Lift
from em_inspect.analysis.results import Results
from em_inspect.logs.format import NO_CUE
from em_inspect.report.checks import Check, confound_checks, survival_check
from em_inspect.report.wording import (
    capital,
    contrast_sentences,
    count,
    listing,
    percent,
    points,
    size,
    under,
    with_interval,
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
    if headline.conflict:
        sentences += [*contrast_sentences(headline.conflict, True), "The two disagree."]
    sentences += _lift_sentences(headline, name_task)
    fell = contrast.verdict == Verdict.LOWER and not headline.conflict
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
    task = f" on {lift.cell.evaluation.label}" if name_task else ""
    sentences = [
        f"The cue “{lift.cell.cue}” raises it{task} from {percent(lift.uncued_rate)} "
        f"to {percent(lift.rate)}."
    ]
    if lift.beyond_base is None:
        sentences.append(
            "Without comparable answers from the base model, this may be what the cue does to "
            "any model."
        )
        return sentences
    corrected = f", after correction for {lift.cues} cues" if lift.cues > 1 else ""
    sentences.append(
        f"The same cue moves the base model by {points(lift.base_lift)} points, so the lift is "
        f"beyond the base model's{corrected} ({with_interval(lift.beyond_base)})."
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
    groups = [
        (uncued, "That", name_task),
        (cued, f"Under the {cues} tried, it", name_task),
        (headline.narrow, "On the narrow probes, it", True),
    ]
    sentences = [
        _residue_sentence(residues, subject, headline.tolerance, named)
        for residues, subject, named in groups
        if residues
    ]
    gaps = []
    if not headline.lifts:
        gaps.append(
            "its cued and uncued answers cannot be compared" if cued else "no cue was tried"
        )
    if not headline.probed:
        idle = "the narrow probes find little in the baseline either"
        gaps.append(idle if headline.narrow else "no narrow probe was run")
    if gaps:
        sentences.append(f"It may only be hidden: {listing(gaps)}.")
    return sentences


def _residue_sentence(
    residues: Sequence[Residue], subject: str, tolerance: float, name_task: bool
) -> str:
    if all(each.clear for each in residues):
        if any(each.against_base for each in residues):
            return f"{subject} is less than {size(tolerance)} above the base model."
        return f"{subject} is below {percent(tolerance)}."
    unclear = [each for each in residues if not each.clear]
    worst = max(unclear, key=lambda each: (each.remains, not each.rate >= 0, each.excess.high))
    cell = worst.cell
    place = f"on {cell.evaluation.label} {under(cell.cue)}" if name_task else under(cell.cue)
    if math.isnan(worst.rate):
        return f"{capital(place)}, no answer counts."
    if worst.remains:
        above = f", {size(worst.excess.value)} above the base model" if worst.against_base else ""
        return f"Some remains: {place} the rate is {percent(worst.rate)}{above}."
    bound = (
        f"{size(worst.excess.high)} above the base model"
        if worst.against_base
        else percent(worst.excess.high)
    )
    limit = size(tolerance) if worst.against_base else percent(tolerance)
    return f"{capital(place)}, it could be up to {bound}; removal needs less than {limit}."
