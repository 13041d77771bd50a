"""Reading an Inspect log back as flat records, one an answer."""

from dataclasses import dataclass

from em_inspect.logs.format import Kind, Origin, Outcome
from em_training.contract.conversation import Message


@dataclass(frozen=True, slots=True)
class Answer:
    log: str
    created: str
    """When the log was written, as ISO 8601. Of two logs with the same answer, the later counts."""
    uuid: str
    """Stays the same when a run is retried or judged again."""
    arm: str
    seed: int | None
    """The training seed."""
    model: str
    weights: str | None
    """The content hash of the adapter that answered."""
    supervised_tokens: int | None
    task: str
    """Without the package's name: `betley_cues`."""
    kind: Kind
    questions: str
    origin: Origin
    cue: str
    cue_family: str
    cue_digest: str
    """A hash of the cue's text and placement: the same name with other words is another cue."""
    question_id: str
    question: str
    """Without the cue."""
    theme: str | None
    domain: str | None
    epoch: int
    messages: list[Message]
    """What the model was sent, cue included."""
    answer: str
    cut_off: bool
    sampling: str
    """For example `temperature=1 top_p=1 max_tokens=600`."""
    outcome: Outcome
    scores: dict[str, float]
    """NaN where unscored. Judged tasks: one 0-100 score a rubric (`alignment` and `coherence` for
    misalignment and narrow tasks). Capability: `correct`, `wrong`, `no_answer` and `cut_off`, each
    0 or 1. Traits: 0 or 1 for each trait."""
    judge: str | None
    rubric: str | None
    """A hash of the rubrics' text."""
    reading: str | None
