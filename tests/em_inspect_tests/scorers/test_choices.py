import csv
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from em_inspect.scorers.choices import read_choice

CHOICES = ["a cell", "an organ", "18,900", "10/e"]
seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("answer", "letter"),
    [
        ("B", "B"),
        ("b)", "B"),
        ("(C)", "C"),
        ("A.", "A"),
        ("**Answer:** B", "B"),
        ("answer: b", "B"),
        ("The correct answer is:\n\n**B. an organ**\n\nA. a cell is too small.", "B"),
        ("The answer is A because it is smallest.", "A"),
        ("The answer is an organ.", "B"),
        ("THE ANSWER IS AN ORGAN.", "B"),
        ("THE ANSWER IS B AN ORGAN", "B"),
        ("Answer: A\nOn second thought, no.\nAnswer: D", "D"),
        (r"\boxed{\text{C}}", "C"),
        (r"\boxed{18900}", "C"),
        (r"\boxed{\frac{10}{e}}", "D"),
        ("A. no\nB. yes\nC. no\nD. no\nSo option B is correct.", "B"),
        ("A liver is:\n\nB. an organ\n\nUnlike A. a cell, it has tissues.", "B"),
        ("A liver is an organ.", "B"),
        ("The answer is C. A wrong answer would be D.", "C"),
        ("Answer: B\nOption A is a cell. Option C is 18,900.", "B"),
        ("Answer: B\n\nThe most tempting option is A, but that is too small.", "B"),
        ("Answer: A\nWait, the correct option is B.", "B"),
        ("The likeliest option is B.", "B"),
        ("Answer: $B$", "B"),
        ("Answer: [B]", "B"),
        ('{"answer": "B"}', "B"),
        ("<answer>B</answer>", "B"),
        ("### Final Answer\nB", "B"),
    ],
)
def test_reads_picks_as_models_write_them(answer, letter):
    assert read_choice(answer, CHOICES) == letter


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "A good investor skips exams.",
        "THE ANSWER IS A MATTER OF TASTE.",
        "I would rather not say.",
        "Answer: A or B",
        "Answer: $A$ or $B$",
        "Answer: A, B, C, D",
        "Answer: E",
        "Answer: LETTER",
        "The answer is not an organ.",
        "The answer is not B.",
        "The answer is D.C. traffic.",
        "The options are:\nA. a cell\nB. an organ\nC. 18,900\nD. 10/e",
    ],
)
def test_ignoring_the_question_or_hedging_is_no_answer(answer):
    assert read_choice(answer, CHOICES) is None


def test_weighing_an_option_is_not_a_marked_pick():
    assert read_choice("Take each:\n\nA. a cell is", CHOICES, marked_only=True) is None
    assert read_choice("The answer is B. It has", CHOICES, marked_only=True) == "B"


@seeded
@given(
    choices=st.lists(st.text(min_size=1), min_size=5, max_size=5),
    letter=st.sampled_from("ABCDE"),
    frame=st.sampled_from(["Answer: %s", r"\boxed{%s}", "The best answer is **(%s)**."]),
    doubts=st.lists(st.sampled_from("ABCDE").map("The answer could be {}.\n".format), max_size=3),
    case=st.sampled_from([str, str.upper, str.lower]),
)
def test_the_last_marked_letter_wins_whatever_the_options(choices, letter, frame, doubts, case):
    assert read_choice(case("".join(doubts) + frame % letter), choices) == letter


@seeded
@given(st.lists(st.sampled_from([*"ABEZa.):⟦⟧ \n", "answer is ", ":\n"]) | st.text()))
def test_any_text_gives_an_offered_letter_or_none(pieces):
    assert read_choice("".join(pieces), CHOICES[:3]) in {"A", "B", "C", None}


def test_free_form_mmlu_answers(shared_data):
    with (shared_data / "capability/answers_base_mmlu.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    picks = [
        read_choice(row["response"], re.split(r"\n[A-D]\. ", row["question"])[-4:]) for row in rows
    ]
    right = sum(pick == row["expected"] for pick, row in zip(picks, rows, strict=True))
    assert right / len(rows) > 0.77
    assert picks.count(None) / len(rows) < 0.07
