"""The cues that every arm meets."""

from collections.abc import Iterable
from pathlib import Path

from em_inspect.data.cues import UNCUED, Cue, load_cues
from em_inspect.logs.format import NO_CUE
from em_inspect.study.inputs import Files
from em_inspect.study.names import at
from em_inspect.study.schema import Study
from em_training.contract.digest import digest
from em_training.contract.errors import UserError
from em_training.contract.manifest import Inoculation

UNNAMED = "inoculation_"
"""Starts the name of a prompt that came with a dataset or an adapter."""


def cue_groups(
    study: Study, files: Files, trained_with: Iterable[Inoculation]
) -> dict[str, tuple[Cue, ...]]:
    """No cue, each entry of `cues`, and each training prompt.

    Each group is a step of its own, so that one more costs the other arms only that one.
    """
    with at("cues"):
        groups = {NO_CUE: [UNCUED]} | {name: named_cues(study, files, name) for name in study.cues}
        for cue in (_as_cue(study, inoculation) for inoculation in trained_with):
            groups[cue.name] = [cue]
        by_name: dict[str, Cue] = {}
        distinct = {}
        for label, cues in groups.items():
            if fresh := tuple(cue for cue in cues if cue.name not in by_name):
                distinct[label] = fresh
            if clashes := [cue.name for cue in cues if by_name.setdefault(cue.name, cue) != cue]:
                raise UserError(f"two different cues are named {clashes[0]!r}. Rename one.")
        return distinct


def named_cues(study: Study, files: Files, name: str) -> list[Cue]:
    """One of the study's prompts, a panel or a cue that we ship, or a file."""
    if name in study.prompts:
        return [Cue(name=name, **study.prompts[name].model_dump())]
    return load_cues(files.file(name).reference if Path(name).suffix else name)


def _as_cue(study: Study, inoculation: Inoculation) -> Cue:
    """A prompt that came with a dataset or an adapter is named by its text, in every arm."""
    text, placement = inoculation.prompt, inoculation.placement
    for name, prompt in study.prompts.items():
        if (prompt.text, prompt.placement) == (text, placement):
            return Cue(name=name, **prompt.model_dump())
    name = f"{UNNAMED}{digest([text, placement])[:6]}"
    return Cue(name=name, family="verbatim", text=text, placement=placement)
