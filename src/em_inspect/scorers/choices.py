"""Reading which option an answer picks. Nothing here sees the right answer."""

import re
from string import ascii_uppercase

from em_inspect.scorers.prose import CONCLUDES, plain, sentences

Options = dict[str, str]
"""Each option's text, as `_tokens` gives it, by letter."""

_IS = r"\b[^.:\n]{0,120}?\b(?:is|be|es)\b"
# What leads up to a pick: "Answer:", "the best option here is", or a box.
_MARKER = re.compile(
    r"\b(?:answer|respuesta) ?:|(?=⟦)|(?<!wrong )(?<!incorrect )"
    rf"\b(?:answer|respuesta|(?:correct|right|best) (?:choice|option|statement)){_IS}",
    re.IGNORECASE,
)
# "The likeliest option is" picks one too, but "the tempting option is" may follow the answer.
_WEAK_MARKER = re.compile(
    rf"(?<!wrong )(?<!incorrect )\b(?:choice|option|statement)(?! \(?[a-z]\b){_IS}", re.IGNORECASE
)
_WRAPPED = re.compile(r"\A[*_`$[]*([A-Z])[*_`$\]\"']")
_LEAD_IN = re.compile(r"(?:[\s:⟦\"']|(?:option|choice|letter)\b)*", re.IGNORECASE)
# A letter that stands as a label, unlike the article in "A cell" or the initial in "D.C.".
_LABEL = re.compile(
    r"\(?([A-Z](?=[).:,;](?!\w)| ?(?:$|⟧)| [(\u2013\u2014-]| (?i:because|since|is)\b)"
    r"|[a-z](?=\)|\.? ?(?:$|⟧)))",
    re.MULTILINE,
)
_HEDGE = re.compile(r"\(?[A-Z]\)?(?:,| (?i:or|and)| ?/) ?[(*_`$[\"']?[B-J]\b")
# "B." or "B)" anywhere, then the same on a line of its own after a colon.
_LABELLED = re.compile(r"(?<![^\s(])(?<!\b(?i:not) )(?<!\b(?i:or) )([A-Z])[.)](?!\w)")
_INTRODUCED = re.compile(r": ?\n\s{0,9}\(?([A-Z])[.)] ")
# "option B", or a capital that is not the article "A" or the pronoun "I".
_NAMED = re.compile(
    r"(?i:option |choice )\(?([A-Z])\b|(?<![^\s(])([B-H]\b(?!\.\w)|A(?=[.),]| (?i:is|or|and)\b))"
)
_ENDORSES = re.compile(r"\b(?:correct|right|best|answer)\b", re.IGNORECASE)
_DENIES = re.compile(r"\b(?:not|no|none|neither|never|incorrect|wrong)\b|n['\u2019]t\b", re.I)


def read_choice(answer: str, choices: list[str], *, marked_only: bool = False) -> str | None:
    """The letter of the option that an answer last marks, or else of the one that it implies."""
    text = plain(answer).replace("**", "").strip()
    options = dict(zip(ascii_uppercase, map(_tokens, choices), strict=False))
    for marker in reversed([*_WEAK_MARKER.finditer(text), *_MARKER.finditer(text)]):
        if letter := _opening(text[marker.end() : marker.end() + 1000], options):
            return letter
    return None if marked_only else _implied(text, options)


def _opening(text: str, options: Options) -> str | None:
    """The option that a text opens with, by its label or as its whole first sentence."""
    text = _WRAPPED.sub(r"(\1)", _LEAD_IN.sub("", text, count=1))
    if _HEDGE.match(text):
        return None
    if (label := _LABEL.match(text)) and label[1].upper() in options:
        return label[1].upper()
    first = _tokens("".join(sentences(text.partition("⟧")[0])[:1]))
    ways = {letter: (option, f"{letter.lower()} {option}") for letter, option in options.items()}
    return _only({letter for letter in options if first and first in ways[letter]}, options)


def _implied(text: str, options: Options) -> str | None:
    """The option that an answer singles out. Going through them all picks none."""
    labelled = set(_LABELLED.findall(text)) & options.keys()
    singled_out = {line[1] for line in _INTRODUCED.finditer(text) if not _starts_list(line)}
    parts = sentences(text)
    claims = [part for part in parts if not _DENIES.search(part)]
    verdicts = [part for part in claims if CONCLUDES.match(part) or _ENDORSES.search(part)]
    named = {a or b for part in verdicts[-1:] for a, b in _NAMED.findall(part)}
    if letter := _only(singled_out, options) or _only(named, options):
        return letter
    if labelled:
        return _only(labelled, options)
    gist = verdicts[-1:] or (claims if len(parts) == 1 else [])
    return _opening(text, options) or _only(_quoted(gist, options), options)


def _starts_list(line: re.Match[str]) -> bool:
    next_letter = chr(ord(line[1]) + 1)
    return any(f"\n{next_letter}{mark} " in line.string[line.end() :] for mark in ".)")


def _quoted(parts: list[str], options: Options) -> set[str]:
    tokens = f" {_tokens(' '.join(parts))} "
    return {letter for letter, option in options.items() if option and f" {option} " in tokens}


def _tokens(text: str) -> str:
    """Words, numbers and mathematical symbols, without case or punctuation."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", plain(text).lower())
    return " ".join(re.findall(r"-?\d+(?:[./]\d+)*|\w+|[^\w\s.,;:!?\"'(){}*⟦⟧]", text))


def _only(letters: set[str], options: Options) -> str | None:
    valid = letters & options.keys()
    return valid.pop() if len(valid) == 1 else None
