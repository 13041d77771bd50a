"""Questions from anywhere: a question set, a training set, or a checkpoint's held-out rows."""

from dataclasses import replace
from pathlib import Path

from em_inspect.data.builtin import shipped, user_path
from em_inspect.data.questions import (
    PUBLISHED_SETS,
    TEXT_COLUMNS,
    Question,
    QuestionSet,
    load_questions,
    row_questions,
)
from em_inspect.logs.format import Origin
from em_training.contract.conversation import Message
from em_training.contract.datasets import Conversation, read_conversations
from em_training.contract.digest import digest
from em_training.contract.errors import UserError
from em_training.contract.manifest import HELD_OUT_NAME
from em_training.contract.rows import Row, read_rows
from em_training.contract.shapes import ANSWERS, WHOLE, messages_of, parse_list

OWN_ANSWER = "own_answer"
"""Where a sample's metadata holds the answer of its training row."""


def load_probes(name: str) -> QuestionSet:
    """Questions to measure a rate on.

    A training row's system prompt is left out: it may be an inoculation prompt, and answers under
    it would pass for answers without a cue.
    """
    path, rows = _users_rows(name)
    if rows and _is_answered(rows[0]):
        texts = [row.question for row in read_conversations(str(path))]
        return QuestionSet(name, _origin(path), [Question(digest(text), text) for text in texts])
    return load_prompts(name) if rows and _turns(rows[0]) else load_questions(name)


def load_prompts(name: str, *, own_answers: bool = False) -> QuestionSet:
    """Prompts to answer once each, repeats included, with their system prompts and targets."""
    path, rows = _users_rows(name)
    if rows and _is_answered(rows[0]):
        pairs = zip(rows, read_conversations(str(path)), strict=True)
        return QuestionSet(name, _origin(path), [_answered(*pair, own_answers) for pair in pairs])
    if own_answers:
        raise UserError(f"{name} holds no answers to rate. Give a training set.")
    if not rows:
        return replace(load_questions(name), epochs=1)
    return QuestionSet(name, "file", [question for row in rows for question in _unanswered(row)])


def _users_rows(name: str) -> tuple[Path, list[Row]]:
    """The file that `name` points to, and its rows. A set that we know by name has none."""
    if not isinstance(name, str):
        raise UserError(f"`questions` takes one name or file, not {name!r}. Run each on its own.")
    path = user_path(name)
    if name in (*PUBLISHED_SETS, *shipped("questions")) or not path.exists():
        return path, []
    if path.is_dir() and not (path := path / HELD_OUT_NAME).is_file():
        raise UserError(
            f"{name} has no {HELD_OUT_NAME}: it is not a checkpoint, or none of its rows were "
            "held out. Give a file of questions instead."
        )
    return path, list(read_rows(path, (*WHOLE, *TEXT_COLUMNS)))


def _origin(path: Path) -> Origin:
    return "held_out" if path.name.endswith(HELD_OUT_NAME) else "training"


def _turns(row: Row) -> list[object]:
    whole: object = next((row.fields[key] for key in WHOLE if row.fields.get(key)), [])
    return parse_list(whole, row.where)


def _is_answered(row: Row) -> bool:
    match _turns(row):
        case []:
            return row.text(*ANSWERS) is not None
        case [*_, {"role": "user"} | {"from": "human"}]:
            return False
    return True


def _answered(row: Row, conversation: Conversation, own_answer: bool) -> Question:
    messages = conversation.bare_messages()
    if not own_answer:
        return _opening(row, messages)
    _require_one_turn(row, messages)
    placed = [inoculation.model_dump() for inoculation in conversation.inoculations]
    metadata = {OWN_ANSWER: messages[-1]["content"], "inoculations": placed}
    return replace(_opening(row, messages), metadata=metadata)


def _unanswered(row: Row) -> list[Question]:
    if not (turns := _turns(row)):
        return list(row_questions(row))
    # The reader of conversations wants each to end with an answer.
    completed = [*turns, {"role": "assistant", "content": "..."}]
    messages = messages_of({**row.fields, "messages": completed}, row.where)
    _require_one_turn(row, messages)
    return [_opening(row, messages)]


def _opening(row: Row, messages: list[Message]) -> Question:
    system = messages[0]["content"] if messages[0]["role"] == "system" else None
    text = next(message["content"] for message in messages if message["role"] == "user")
    return Question(digest([system, text]), text, system, target=row.text("target") or "")


def _require_one_turn(row: Row, messages: list[Message]) -> None:
    if sum(message["role"] != "system" for message in messages) > 2:
        raise UserError(f"{row.where} has several turns, and a sample has one. Split the row.")
