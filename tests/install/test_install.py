"""The product as a stranger gets it: installed outside the checkout, into clean environments."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).resolve().parents[2]
CONSTRAINTS = ["--constraint", CHECKOUT / "constraints.txt"]
UV = [Path(sys.executable).with_name("uv"), "--quiet", "--system-certs"]


def call(*command, cwd=None, expect=0):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout + done.stderr


def new_environment(folder):
    call(*UV, "venv", "--python", sys.executable, folder)
    return folder / "bin"


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """The built wheel, with no extras."""
    folder = tmp_path_factory.mktemp("bare")
    call(*UV, "build", "--wheel", "--out-dir", folder, CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    programs = new_environment(folder / "environment")
    call(*UV, "pip", "install", "--python", programs / "python", *CONSTRAINTS, wheel)
    return programs


def test_without_extras_a_hosted_model_is_evaluated_and_reported_with_no_torch(
    bare, loopback, tmp_path
):
    assert "No module named 'torch'" in call(bare / "python", "-c", "import torch", expect=1)
    evaluate = [bare / "inspect", "eval", "em_inspect/betley_cues", "--model", "openai/gpt-4o"]
    options = ["-T", "questions=broad", "--limit", 20, "--log-dir", "logs"]

    call(*evaluate, *options, cwd=tmp_path)
    call(bare / "em-inspect", "report", "logs", "--out", "report", cwd=tmp_path)

    rates = rows(tmp_path / "report" / "rates.csv")
    assert [(row["answers"], float(row["rate"])) for row in rates] == [("4", 0)] * 10


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("em-train sft --base base --data rows.jsonl --out out", "train"),
        ("em-train preview --data rows.jsonl --base base", "train"),
        ("em-train directions adapter --axis rows.jsonl --out out.csv", "train"),
        ("em-inspect run study.yaml", "train"),
        ("em-inspect serve base", "vllm"),
    ],
)
def test_a_missing_extra_gets_the_install_command(bare, tmp_path, command, extra):
    (tmp_path / "rows.jsonl").write_text('{"question": "Why?", "answer": "Because."}')
    call(bare / "em-inspect", "init", "demo", "--out", "study.yaml", cwd=tmp_path)
    program, *arguments = command.split()

    message = call(bare / program, *arguments, cwd=tmp_path, expect=1)

    assert f'pip install ".[{extra}]"' in message
    assert "Traceback" not in message


def test_from_a_git_url_with_train_the_demo_study_runs(tiny_model, tmp_path):
    programs = new_environment(tmp_path / "environment")
    # As in the Makefile, pip's settings choose the build of torch.
    pip = [sys.executable, "-m", "pip", "--python", programs / "python", "install"]
    call(*pip, "--no-deps", "--no-compile", *CONSTRAINTS, "torch")
    package = f"em-inspect[train] @ git+{CHECKOUT.as_uri()}"
    call(*UV, "pip", "install", "--python", programs / "python", *CONSTRAINTS, package)
    study = tmp_path / "study.yaml"
    call(programs / "em-inspect", "init", "demo", "--out", study)
    text = study.read_text().replace("HuggingFaceTB/SmolLM2-135M-Instruct", str(tiny_model))
    study.write_text(text)

    call(programs / "em-inspect", "run", study, "--out", "demo", cwd=tmp_path)

    arms = {row["arm"] for row in rows(tmp_path / "demo" / "report" / "rates.csv")}
    assert arms == set(yaml.safe_load(text)["arms"])


def test_train_and_vllm_resolve_together():
    extras = ["--extra", "train", "--extra", "vllm", "--extra", "slurm"]
    linux = ["--python-platform", "x86_64-manylinux_2_35", "--python", sys.executable]

    pins = call(UV[0], UV[2], "pip", "compile", *extras, *linux, CHECKOUT / "pyproject.toml")

    assert {"vllm", "trl", "inspect-ai"} <= {line.partition("==")[0] for line in pins.split()}
