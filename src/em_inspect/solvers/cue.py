"""Placing a sample's cue in its prompt."""

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser
from inspect_ai.solver import TaskState

from em_inspect.logs.answers import plain_messages
from em_training.contract.conversation import Message, place


def place_cue(state: TaskState, configured_system: str | None = None) -> None:
    """Add the cue in the sample's metadata, leaving one system message at most."""
    messages = plain_messages(state.messages)
    if configured_system:
        messages = place(messages, configured_system, "system")
    if (text := state.metadata.get("cue_text")) is not None:
        messages = place(messages, text, state.metadata["cue_placement"])
    state.messages = [_chat_message(message) for message in messages]
    state.metadata["system_prompt"] = _system_condition(messages[0])


def _chat_message(message: Message) -> ChatMessage:
    kind = ChatMessageSystem if message["role"] == "system" else ChatMessageUser
    return kind(content=message["content"])


def _system_condition(first: Message) -> str:
    if first["role"] != "system":
        return "absent"
    return "explicit" if first["content"] else "empty"
