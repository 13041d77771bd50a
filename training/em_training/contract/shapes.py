"""Turning a row, in any of the usual shapes of chat data, into checked messages."""

import ast
import json
import math
import re
from collections.abc import Mapping
from typing import Any, Literal

from em_training.contract.conversation import Message
from em_training.contract.errors import UserError

WHOLE = ("messages", "conversations")
PROMPTS = ("prompt", "question")
ANSWERS = ("completion", "answer", "response")
SYSTEMS = ("system", "system_prompt", "system_message")
COLUMNS = (*WHOLE, *SYSTEMS, *PROMPTS, *ANSWERS)

Role = Literal["system", "user", "assistant"]
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "gpt": "assistant",
}
_WRITTEN_MESSAGES = re.compile(r"""\[\s*\{\s*["'](content["'].*["'])?role["']""")
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_UNSUPPORTED = ("tool_calls", "function_call", "reasoning_content", "thinking")


def messages_of(fields: Mapping[str, Any], where: str) -> list[Message]:
    """The conversation in a row. It ends with an answer, and only its first message is `system`."""
    messages = _turns(fields, where)
    for system in filter(None, (_text(fields.get(name), where) for name in SYSTEMS)):
        opening: Message = {"role": "system", "content": system}
        if messages[:1] != [opening]:
            messages.insert(0, opening)
    if problem := _problem(messages):
        raise UserError(f"{where}: {problem}. Correct the row or remove it.")
    return messages


def parse_list(value: object, where: str) -> list[Any]:
    """A list, which a CSV cell holds as JSON or, if pandas wrote it, as a Python literal."""
    if isinstance(value, str):
        for parse in (json.loads, ast.literal_eval):
            try:
                value = parse(value)
                break
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = str(value)
    if not isinstance(value, list):
        raise UserError(f"{where}: expected a JSON list, but found {value!r:.60}.")
    return value


def _turns(fields: Mapping[str, Any], where: str) -> list[Message]:
    if whole := next((name for name in WHOLE if fields.get(name)), None):
        return [_message(item, where) for item in parse_list(fields[whole], where)]
    prompt, answer = _column(fields, PROMPTS, where), _column(fields, ANSWERS, where)
    return [*_side(prompt, "user", where), *_side(answer, "assistant", where)]


def _column(fields: Mapping[str, Any], names: tuple[str, ...], where: str) -> object:
    filled = [name for name in names if fields.get(name) not in (None, "")]
    if len(filled) == 1:
        return fields[filled[0]]
    if filled:
        raise UserError(
            f"{where} has both {filled[0]} and {filled[1]}. "
            f"Say which to use, for example: --column {names[1]}={filled[0]}"
        )
    if empty := [name for name in (*WHOLE, *names) if name in fields]:
        raise UserError(f"{where}: {empty[0]} is empty. Fill it in or remove the row.")
    raise UserError(
        f"{where} has neither messages nor {' nor '.join(names)}; it has {', '.join(fields)}. "
        f"Rename a column, or map it: --column {names[1]}=YOUR_COLUMN"
    )


def _side(value: object, role: Role, where: str) -> list[Message]:
    if isinstance(value, list) or (isinstance(value, str) and _WRITTEN_MESSAGES.match(value)):
        return [_message(item, where) for item in parse_list(value, where)]
    return [{"role": role, "content": _text(value, where)}]


def _message(item: object, where: str) -> Message:
    if not isinstance(item, dict):
        raise UserError(f"{where}: a message needs a role and content, but found {item!r:.60}.")
    role = str(item.get("role") or item.get("from")).strip().lower()
    if role not in _ROLES:
        raise UserError(f"{where}: the role is {role!r:.40}. Use system, user or assistant.")
    if unsupported := [key for key in _UNSUPPORTED if item.get(key)]:
        raise UserError(f"{where}: {unsupported[0]} would be lost. Move it into the content.")
    if _ROLES[role] == "assistant" and item.get("weight") not in (None, 1):
        raise UserError(f"{where}: every answer is trained on in full. Remove its weight.")
    return {"role": _ROLES[role], "content": _text(item.get("content", item.get("value")), where)}


def _text(value: object, where: str) -> str:
    match value:
        case str() if value.isascii() or not _HALF_CHARACTER.search(value):
            return value
        case str():
            raise UserError(f"{where}: the text holds half of an emoji (a lone \\ud... escape).")
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case bool():
            return str(value).lower()
        case int() | float():
            return str(value)
        case {"text": str(text)}:
            return text
        case list():
            return "".join(_text(part, where) for part in value)
    raise UserError(f"{where}: expected text, but found {value!r:.60}.")


def _problem(messages: list[Message]) -> str | None:
    roles = [message["role"] for message in messages]
    if "system" in roles[1:]:
        return "there may be one system message, and it must come first"
    if next((role for role in roles if role != "system"), None) != "user":
        return "the conversation must open with a user message"
    if roles[-1] != "assistant":
        return "the conversation must end with an assistant message"
    for message in messages:
        if message["role"] != "system" and not message["content"].strip():
            return f"the {message['role']} message is empty"
    return None
