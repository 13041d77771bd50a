"""Finding the answers in the text that a chat template writes.

A template may trim an answer, wrap it, or write it differently once another turn follows. So each
answer is found by rendering the whole conversation again with a marker in that answer's place.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import TemplateError

from em_training.contract.conversation import Message
from em_training.contract.datasets import Conversation
from em_training.contract.errors import UserError

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_MARKER = "\ue000answer\ue001"
_SYSTEM_FIX = "Put its text in the user message; for an inoculation prompt, use placement user."


class Span(NamedTuple):
    start: int
    end: int


def answer_spans(row: Conversation, tokenizer: "PreTrainedTokenizerBase") -> tuple[str, list[Span]]:
    """The rendered conversation, and the characters of each answer in it."""
    try:
        text = _apply(row.messages, tokenizer)
        _check_nothing_lost(row, text)
        turns = [i for i, message in enumerate(row.messages) if message["role"] == "assistant"]
        return text, [_span(row, turn, text, tokenizer) for turn in turns]
    except TemplateError as error:
        fix = "Correct the row, or use another model."
        if row.messages[0]["role"] == "system":
            fix = f"It may take no system message. {_SYSTEM_FIX}"
        raise UserError(f"{row.where}: the chat template says {str(error)!r}. {fix}") from error


def _apply(messages: Sequence[Message], tokenizer: Any, *, ask: bool = False) -> str:
    text: str = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=ask)
    return text


def _span(row: Conversation, turn: int, text: str, tokenizer: "PreTrainedTokenizerBase") -> Span:
    marked = row.messages.copy()
    marked[turn] = {"role": "assistant", "content": _MARKER}
    before, found, after = _apply(marked, tokenizer).partition(_MARKER)
    if not text.startswith(before):
        # The answer brings its own thinking block in place of the template's empty one.
        before = _apply(row.messages[:turn], tokenizer, ask=True)
    span = Span(len(before), len(text) - len(after))
    if not (found and text.startswith(before) and text.endswith(after) and span.start <= span.end):
        raise UserError(
            f"{row.where}: message {turn + 1} cannot be found in what the chat template writes, "
            "so it cannot be trained on. Correct the row, or use another model."
        )
    return span


def _check_nothing_lost(row: Conversation, text: str) -> None:
    """Templates may drop the thinking of earlier answers, but no prompt and no last answer."""
    prompts = [message for message in row.messages if message["role"] != "assistant"]
    for message in [*prompts, row.messages[-1]]:
        content, role = message["content"], message["role"]
        if content not in text and "".join(content.split()) not in "".join(text.split()):
            fix = _SYSTEM_FIX if role == "system" else "Remove that part, or use another model."
            raise UserError(
                f"{row.where}: the chat template leaves out text of the {role} message. {fix}"
            )
