import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.commands.eval_file import read_cases, states
from bot.errors import SetupError


def test_the_sample_shop_passes_its_own_questions(deskhand, sample):
    ran = deskhand("eval", sample / "eval.csv", "--shop", sample)
    assert (ran.status, ran.out) == (0, "19 of 19 questions right.\n")


def test_each_kind_of_miss_is_printed(deskhand, sample, tmp_path):
    (tmp_path / "q.csv").write_text(
        "question,expect,never,answered,source,intent\n"
        "How much is the curl cream?,$2,$24,no,faq.md,refund\n"
        "Who founded the company?\n"
        "Are your products vegan?,VEGAN\n"
    )
    ran = deskhand("eval", tmp_path / "q.csv", "--shop", sample)
    assert ran.status == 1
    for miss in (
        "Row 2",
        "not say “$2”",
        "says “$24”",
        "should not be",
        "not faq.md",
        "not refund",
    ):
        assert miss in ran.out
    assert "is not answered" in ran.out.partition("Row 3")[2]
    assert ran.out.endswith("1 of 3 questions right.\n")


@given(st.integers(1, 9999), st.integers(1, 9))
def test_a_price_is_not_found_inside_another(price, digit):
    assert states(f"It costs **${price}.00**.", f"${price}")
    for other in (f"{price}{digit}", f"{digit}{price}", f"{price}.{digit}9", f"{digit},{price}"):
        assert not states(f"It costs ${other}.", str(price))


def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path):
    text = 'Our tests;;\r\n;;\r\nQuestion;EXPECT;Notes\r\n¿Qué lleva?;"karité; lino";x\r\n;;\r\n'
    (tmp_path / "q.csv").write_text(text, "utf-16")
    [case] = read_cases(tmp_path / "q.csv")
    assert (case.question, case.expect) == ("¿Qué lleva?", ("karité", "lino"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("question,expect\n", "no questions"),
        ('[{"question": "Hi"}]', "columns question and expect"),
        ("question,expect,sources\nHi,,faq.md", "rename it to source"),
        ("question,expect\nHi, there,hello", "row 2: it has more cells"),
        ("question,expect\n,hello", "row 2: it has no question"),
        ("question,expect,answered\nHi,,maybe", "yes or no"),
        ("question,expect,intent\nHi,,greeting", "intent must be"),
    ],
)
def test_a_sheet_that_would_check_less_than_it_seems_to_is_refused(tmp_path, text, cause):
    (tmp_path / "q.csv").write_text(text)
    with pytest.raises(SetupError, match=cause):
        read_cases(tmp_path / "q.csv")
