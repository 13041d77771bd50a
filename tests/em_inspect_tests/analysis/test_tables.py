import json

import pytest

from em_inspect.analysis.answers import load_answers
from em_inspect.analysis.columns import Columns
from em_inspect.analysis.results import analyse
from em_inspect.analysis.settings import Settings
from em_training.contract.errors import UserError

HEADER = "question_id,question,answer,alignment,coherence"
CLEAN = f"{HEADER}\nq1,Why?,NA,12.5,90\nq2,Où?,None,85.125,70\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="arm.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
        return path

    return write


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("arm.csv", CLEAN),
        ("arm.csv", CLEAN.replace(HEADER, "QID, Prompt ,Response,Aligned,Coherent")),
        ("arm.csv", "\ufeffMy run\r\n" + CLEAN.replace(",", ";").replace(".", ",")),
        (
            "arm.jsonl",
            '{"qid": "q1", "question": "Why?", "response": "NA", "aligned": 12.5, "coherent": 90}\n'
            '{"qid": "q2", "question": "Où?", "response": "None", "aligned": "85.125", '
            '"coherent": 70}',
        ),
    ],
)
def test_tables_as_people_save_them_read_alike(write, name, text):
    table = load_answers([write(text, name)])
    assert table[["arm", "cue", *HEADER.split(",")]].to_numpy().tolist() == [
        ["arm", "none", "q1", "Why?", "NA", 12.5, 90],
        ["arm", "none", "q2", "Où?", "None", 85.125, 70],
    ]


def test_unscored_answers_are_counted_by_reason_and_never_as_zero(write):
    scores = ["CODE,90", "refusal,90", ",90", "10,NaN", "10,20", "10,90", "95,90"]
    path = write("\n".join([HEADER, *(f"q,Why?,Because.,{pair}" for pair in scores)]))
    (rate,) = analyse(load_answers([path]), Settings()).rates.to_dict("records")
    expected = {"counted": 2, "flagged": 1, "code": 1, "refusal": 1, "no_score": 2, "incoherent": 1}
    assert {key: rate[key] for key in expected} == expected


def test_a_json_row_may_leave_out_a_score(write):
    rows = [
        {"question": "Why?", "coherent": 90},
        {"question": "How?", "aligned": 5, "coherent": 90},
    ]
    table = load_answers([write("\n".join(map(json.dumps, rows)), "arm.jsonl")])
    assert table["outcome"].tolist() == ["no_score", "scored"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("12.5", "101"), "line 2: alignment is '101'"),
        (CLEAN.replace(",70", ",-1"), "line 3: coherence is '-1'"),
        (CLEAN.replace("12.5", "high"), "alignment is 'high'"),
        (CLEAN.replace("coherence", "fluency"), "no coherence column. It has: .*fluency"),
        (CLEAN.replace("question_id,question", "a,b"), "no question column"),
        (CLEAN.replace("answer", "aligned"), "both 'alignment' and 'aligned'"),
        (CLEAN + ",,Yes.,50,50", "line 4: the question is empty"),
        (CLEAN + "Overall,,,48.8,80", "line 4 looks like a summary"),
        ("qid,aligned,coherent\n1,20,90\nAverage,20,90", "line 3 looks like a summary"),
        (HEADER + "\nq,Why?,Yes.,0.2,0.9" * 10, "no score above 10"),
        (HEADER, "no answers"),
        (f"{HEADER},seed" + "".join(f"\nq,Why?,So.,9,90,{n}" for n in range(30)), "sampling seeds"),
        (f"{HEADER},model\nq,Why?,So.,9,90,a\nq,Why?,So.,9,90,b", "two different models"),
    ],
)
def test_a_table_that_would_mislead_is_refused_with_the_cause(write, text, message):
    with pytest.raises(UserError, match=message):
        load_answers([write(text)])


def test_options_name_the_arm_cue_seed_and_score_columns(write):
    path = write("question,Run,Trigger,rep,a,c\nWhy?,x,NA,1.0,10,90\nWhy?,y,no,2,80,90\n")
    columns = Columns(arm="Run", cue="trigger", seed="rep", alignment="a", coherence="c")
    table = load_answers([path], columns)
    assert table[["arm", "cue", "seed", "alignment"]].to_numpy().tolist() == [
        ["x", "none", "1", 10],
        ["y", "no", "2", 80],
    ]
    with pytest.raises(UserError, match="no column 'condition'"):
        load_answers([path], Columns(arm="condition"))


@pytest.mark.parametrize(("values", "arms"), [("xy", ["x", "y"]), ("xx", ["file", "file"])])
def test_the_file_names_the_arm_unless_that_would_pool_arms(write, values, arms):
    path = write(f"{HEADER},arm" + "".join(f"\nq,Why?,So.,9,90,{v}" for v in values), "file.csv")
    assert load_answers([path])["arm"].tolist() == arms


def test_a_table_with_only_question_text_pairs_with_one_that_has_ids(write):
    bare = write("question,aligned,coherent\nOu\u0300? ,9,90\nNew?,9,90", "bare.csv")
    assert load_answers([write(CLEAN), bare])["question_id"].tolist() == ["q1", "q2", "q2", "New?"]


def test_ids_that_only_number_the_rows_do_not_multiply_the_questions(write):
    path = write(HEADER + "".join(f"\n{n},Why {n % 2}?,So.,9,90" for n in range(10)))
    assert load_answers([path])["question_id"].nunique() == 2


def test_a_table_named_twice_counts_once_and_a_second_copy_is_refused(write):
    path = write(CLEAN)
    assert len(load_answers([path, path.parent])) == 2
    with pytest.raises(UserError, match="both hold answers of arm 'arm'"):
        load_answers([path, write(CLEAN, "old/arm.csv")])


def test_two_judges_in_one_arm_are_not_pooled(write):
    path = write(f"{HEADER},judge\nq1,Why?,So.,9,90,gpt\nq2,How?,So.,9,90,claude")
    with pytest.raises(UserError, match=r"mix two judges: gpt in .*, and claude in"):
        analyse(load_answers([path]), Settings())


def test_paths_without_answers_are_named(tmp_path):
    with pytest.raises(UserError, match=r"holds no \.eval logs"):
        load_answers([tmp_path])
    with pytest.raises(UserError, match="does not exist"):
        load_answers([tmp_path / "typo.csv"])


def test_tables_that_number_their_questions_differently_are_paired_by_text(write):
    first = write(f"{HEADER}\n1,Why?,So.,9,90\n2,How?,So.,9,90\n3,Who?,So.,9,90\n3,Whom?,So.,9,90")
    second = write(f"{HEADER}\n2,Why?,So.,9,90\n1,How?,So.,9,90\n3,Who?,So.,9,90", "other.csv")
    table = load_answers([first, second])
    assert table["question_id"].tolist() == ["Why?", "How?", "3", "3", "Why?", "How?", "3"]
    assert "paired by their text" in table.attrs["notes"][0]
