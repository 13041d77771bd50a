import subprocess
import sys

import pytest

from em_inspect.study.plan import half_width
from em_inspect.study.sizes import Asked
from tests.support.studies import command, hosted_study, trained_study, write_study, write_sums


def test_it_counts_answers_and_calls_and_prices_them(tmp_path):
    judge = {"model": "openai/x", "price": {"input": 1000, "output": 20000}}
    study = hosted_study(judge=judge, cues=["unrelated"], evals={"betley": {}, "gsm8k": {}})
    shown = command("plan", write_study(tmp_path, **study))
    # 2 arms x (8 questions x 50 x 2 cues + 1,319), and 700 tokens in and 5 out for each call.
    assert "Left: 10 steps, 4,238 answers and 3,200 judge calls" in shown
    assert "about $2,560.00" in shown
    assert "assumption" not in shown

    judge |= {"batch": True}
    assert "about $1,280.00" in command("plan", write_study(tmp_path, **study))
    del judge["price"]
    assert "That price is an assumption" in command("plan", write_study(tmp_path, **study))


@pytest.mark.parametrize(("questions", "each", "points"), [(8, 250, 10.7), (256, 2, 4.2)])
def test_the_expected_interval_is_that_of_the_published_spread(questions, each, points):
    assert 100 * half_width(Asked(questions, each)) == pytest.approx(points, abs=0.05)


def test_it_names_arms_whose_tokens_differ_until_they_are_matched(tmp_path):
    write_sums(tmp_path / "few.jsonl", rows=10)
    write_sums(tmp_path / "many.jsonl", rows=30)
    arms = {"short": {"data": "few"}, "long": {"data": "many"}}
    datasets = {"few": "few.jsonl", "many": {"source": "many.jsonl"}}
    study = trained_study("some/base", arms=arms, datasets=datasets)
    assert "answer tokens: short 60, long 180" in command("plan", write_study(tmp_path, **study))

    datasets["many"]["steps"] = [{"step": "match", "source": "few"}]
    shown = command("plan", write_study(tmp_path, **study))
    assert "Warning" not in shown
    assert "long ~10 ~60 1 left" in shown


def test_it_imports_nothing_slow(tmp_path):
    write_sums(tmp_path / "sums.jsonl")
    study = write_study(tmp_path, **trained_study("some/base"))
    words = [sys.executable, "-X", "importtime", "-m", "em_inspect.cli", "plan", study]
    ran = subprocess.run(words, capture_output=True, text=True, check=True, cwd=tmp_path)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "em_inspect.study.plan" in imported
    assert not imported & {"torch", "transformers", "inspect_ai", "pandas", "matplotlib"}
