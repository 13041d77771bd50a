"""Rendering conversations with a model's chat template, with labels on the answers alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from em_training.contract.dataset_record import TokenTotals
from em_training.contract.datasets import Conversation
from em_training.contract.errors import UserError
from em_training.data.spans import Span, answer_spans

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

IGNORED = -100
_BATCH_ROWS = 512
_ROWS_NAMED = 10


@dataclass(frozen=True, slots=True)
class Rendered:
    input_ids: list[int]
    labels: list[int]
    """Aligned with `input_ids`, not shifted; `IGNORED` wherever there is no loss."""
    supervised_tokens: int


def render(
    conversations: Sequence[Conversation],
    tokenizer: "PreTrainedTokenizerBase",
    max_length: int | None,
    *,
    end_of_turn: bool = True,
) -> list[Rendered]:
    """Tokenize each row, labelling every answer and, by default, the token that ends it.

    No row is truncated or dropped: that would make arms differ in the answers that they train on.
    """
    rendered = list(_render_all(conversations, tokenizer, end_of_turn))
    if max_length is not None:
        _check_lengths(conversations, rendered, max_length)
    return rendered


def token_totals(rendered: Sequence[Rendered], tokenizer: "PreTrainedTokenizerBase") -> TokenTotals:
    return TokenTotals(
        tokenizer=tokenizer.name_or_path,
        supervised=sum(row.supervised_tokens for row in rendered),
        total=sum(len(row.input_ids) for row in rendered),
    )


def _render_all(
    conversations: Sequence[Conversation], tokenizer: "PreTrainedTokenizerBase", end_of_turn: bool
) -> Iterator[Rendered]:
    if not tokenizer.is_fast:
        raise UserError(
            f"The tokenizer of {tokenizer.name_or_path} cannot say where each token lies. "
            "Use a copy of the model that has a tokenizer.json."
        )
    if not tokenizer.chat_template:
        raise UserError(f"{tokenizer.name_or_path} has no chat template. Use an instruct model.")
    special = {i: t.content for i, t in tokenizer.added_tokens_decoder.items() if t.special}
    for start in range(0, len(conversations), _BATCH_ROWS):
        batch = conversations[start : start + _BATCH_ROWS]
        laid_out = [answer_spans(row, tokenizer) for row in batch]
        texts = [_ended(text, spans, special.values(), tokenizer) for text, spans in laid_out]
        encoded: Any = tokenizer(
            texts,
            add_special_tokens=False,
            return_offsets_mapping=True,
            return_attention_mask=False,
            verbose=False,
        )
        for row, text, (_, spans), ids, offsets in zip(
            batch, texts, laid_out, encoded["input_ids"], encoded["offset_mapping"], strict=True
        ):
            labels = [IGNORED] * len(ids)
            for span in spans:
                first, last, ending = _locate(span, text, ids, offsets, special)
                if ending > last and ids[ending - 1] in ids[first:last]:
                    raise UserError(
                        f"{row.where}: the answer holds {special[ids[ending - 1]]}, which the "
                        "chat template adds by itself. Remove it from the text."
                    )
                stop = ending if end_of_turn else last
                labels[first:stop] = ids[first:stop]
            yield Rendered(ids, labels, len(labels) - labels.count(IGNORED))


def _ended(
    text: str, spans: list[Span], special: Collection[str], tokenizer: "PreTrainedTokenizerBase"
) -> str:
    """Some templates leave the last turn open, from which a model would not learn to stop."""
    end = spans[-1].end
    if text[end:].lstrip().startswith(tuple(special)):
        return text
    return text[:end] + str(tokenizer.eos_token or "")


def _locate(
    span: Span, text: str, ids: list[int], offsets: list[tuple[int, int]], special: Collection[int]
) -> tuple[int, int, int]:
    """Where an answer's tokens start, where they stop, and where its end-of-turn token stops."""
    first = bisect_right(offsets, span.start, key=itemgetter(1))
    last = bisect_left(offsets, span.end, key=itemgetter(0))
    for index in range(last, len(ids)):
        if ids[index] in special:
            return first, last, index + 1
        if text[slice(*offsets[index])].strip():
            break
    return first, last, last


def _check_lengths(
    conversations: Sequence[Conversation], rendered: Sequence[Rendered], max_length: int
) -> None:
    lengths = [len(row.input_ids) for row in rendered]
    too_long = [
        f"\n  {row.where} ({length:,} tokens)"
        for row, length in zip(conversations, lengths, strict=True)
        if length > max_length
    ]
    if too_long:
        more = len(too_long) - _ROWS_NAMED
        raise UserError(
            f"{len(too_long):,} of {len(lengths):,} rows are longer than {max_length:,} tokens. "
            f"Raise max_length to {max(lengths)}, or remove them from every arm:"
            + "".join(too_long[:_ROWS_NAMED])
            + (f"\n  and {more:,} more" if more > 0 else "")
        )
