import json

import pytest

from bot.settings import load_settings
from tests.bot.outfitters import write_shop


def policy_line(deskhand, shop):
    return next(x for x in deskhand("doctor", "--shop", shop).out.splitlines() if "Policy" in x)


def test_it_asks_in_a_terminal_and_again_after_a_bad_answer(deskhand, tmp_path):
    keys = 'gone.pdf\nSend it back within 14 days for a refund.\nsoon\n14 days\nyes\nPost it: Dock #9\nMars\nmadrid\neur\nA "B"\n'  # noqa: E501
    ran = deskhand("init", tmp_path / "new", keys=keys)
    settings = load_settings(tmp_path / "new")
    assert (ran.status, ran.err.count("Try again")) == (0, 4)
    assert (settings.name, settings.currency) == ('A "B"', "EUR")
    assert settings.timezone.key == "Europe/Madrid"
    assert policy_line(deskhand, tmp_path / "new").endswith("14 days from order")
    assert "send_back: 'Post it: Dock #9'" in (tmp_path / "new/docs/returns-policy.md").read_text()


@pytest.mark.parametrize("answer", [None, "no", "Post it to Dock 9."])
@pytest.mark.parametrize("from_a_file", [False, True])
def test_init_and_doctor_ask_about_sending_back_until_it_is_settled(
    deskhand, tmp_path, answer, from_a_file
):
    (policy := tmp_path / "terms.txt").write_text("Returns are welcome for 45 days.")
    options = ["--policy", policy] * from_a_file + ["--send-back", answer] * bool(answer)
    ran = deskhand("init", tmp_path / "new", "--window-days", 45, *options)
    assert (ran.status, "without waiting for the goods" in ran.err) == (0, not answer)
    report = deskhand("doctor", "--shop", tmp_path / "new").out
    assert "45 days from order" in report
    assert ("must goods come back first?" in report) == (not answer)


def test_without_a_terminal_it_invents_no_policy(deskhand, tmp_path):
    ran = deskhand("init", tmp_path)
    assert (ran.status, list((tmp_path / "docs").iterdir())) == (0, [])
    assert "unchecked" in ran.err
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert json.loads(deskhand("orders", "--json", "--shop", tmp_path).out) == []


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        ("Our Terms.html", "<p>Returns are welcome for 45 days.</p>", "order"),
        ("p.md", "---\nreturns: {window_from: delivery}\n---\nReturn it in 45 days.", "delivery"),
    ],
)
def test_a_policy_file_is_copied_and_keeps_its_own_rules(deskhand, tmp_path, name, text, rule):
    (tmp_path / name).write_text(text)
    deskhand("init", tmp_path / "new", "--policy", tmp_path / name, "--window-days", 45)
    assert policy_line(deskhand, tmp_path / "new").endswith(f"45 days from {rule}")


@pytest.mark.parametrize(
    "option", ["--timezone=Mars", "--window-days=-1", "--currency=coins", "--policy=no.pdf"]
)
def test_a_bad_option_is_named_and_nothing_is_written(deskhand, tmp_path, option):
    ran = deskhand("init", tmp_path / "new", option)
    assert ran.status == 2
    assert ran.err.startswith(option.partition("=")[0])
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["deskhand.toml", "docs/faq.md", "orders/orders.json"])
def test_nothing_is_overwritten(deskhand, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    ran = deskhand("init", "--sample", tmp_path)
    assert (ran.status, name in ran.err) == (2, True)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_an_existing_dot_env_is_kept(deskhand, tmp_path):
    (tmp_path / ".env").write_text("DESKHAND_NAME=Mine\n")
    assert deskhand("init", "--sample", tmp_path).status == 0
    assert load_settings(tmp_path).name == "Mine"


def test_kb_check_names_a_rule_that_fits_no_product_and_doctor_what_the_others_fit(
    deskhand, tmp_path
):
    write_shop(tmp_path, "  products: {mattresses: 100, kayaks: 7}\n")
    products = "Title,Type,Price\nThe Cloud,Mattress,900\nMattress Cover,Bedding,40\n"
    (tmp_path / "docs/products.csv").write_text(products)
    checked = deskhand("kb", "check", "--shop", tmp_path).out
    assert "“kayaks” matches no product" in checked and "mattresses" not in checked
    report = deskhand("doctor", "--shop", tmp_path).out
    assert "mattresses, 100 days from order: The Cloud\n" in report


@pytest.mark.parametrize("given", [(), ("--timezone", "UTC")])
def test_a_servers_time_zone_is_not_taken_in_silence(deskhand, tmp_path, monkeypatch, given):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Etc/UTC")
    ran = deskhand("init", tmp_path / "new", *given)
    assert ("count days in UTC" in ran.err) == (not given)
