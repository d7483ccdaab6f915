import asyncio
import shlex
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests import processes
from tests.standins.website import Reply, Website, page

RULES = {
    "window_days": 45,
    "window_from": "delivery",
    "final_sale": ["gift cards", "sale"],
    "send_back": "Send the parcel to 4 Mill Road, Leeds.",
}


@pytest.fixture
def site():
    with Website() as site:
        yield site


def settings(shop):
    return tomllib.loads((shop / "deskhand.toml").read_text())


def rules(shop):
    written = settings(shop)
    return written.get("documents", {}).get(written.get("policy"), {}).get("returns")


def test_init_makes_a_shop_that_answers_and_uses_no_unconfirmed_rule(deskhand, site, tmp_path):
    ran = deskhand("init", tmp_path, "--from", site.url)
    assert ran.status == 0
    assert (settings(tmp_path)["name"], settings(tmp_path)["currency"]) == ("Fernhill", "GBP")
    assert rules(tmp_path) is None
    assert "Found 1 product page and 3 other pages" in ran.out
    assert "2  carts, accounts and searches" in ran.out
    assert "“You can return unused items within 45 days of delivery.”" in ran.out
    assert "Q: How much is the Rowan Stool?\nA: The Rowan Stool costs £49.95." in ran.out

    question = "How much is the rowan stool?"
    assert (
        f"Rowan Stool ({site.url}/products/stool)"
        in deskhand("ask", "--shop", tmp_path, question).out
    )
    (reply,) = deskhand("ask", "--shop", tmp_path, "--jsonl", lines=[{"text": question}]).objects
    assert (tmp_path / "docs" / reply["sources"][0]).is_file()


def test_unfilled_template_text_is_reported_and_is_no_rule(deskhand, site, tmp_path):
    text = "Return it within 45 days of delivery. Send the parcel to [INSERT ADDRESS]."
    site.pages["/policies/refund-policy"] = page("Refund policy", text)
    ran = deskhand("init", tmp_path, "--from", site.url, "--accept-rules")
    assert "policies/refund-policy.md: [INSERT ADDRESS]" in ran.out
    assert rules(tmp_path) == {"window_days": 45, "window_from": "delivery"}
    assert "[INSERT ADDRESS]" in deskhand("kb", "check", "--shop", tmp_path).out

    file = tmp_path / "docs" / settings(tmp_path)["policy"]
    file.write_text(file.read_text().replace("[INSERT ADDRESS]", "4 Mill Road"))
    assert "INSERT" not in deskhand("kb", "import", site.url, "--shop", tmp_path).out


def test_each_rule_is_confirmed_by_itself(deskhand, site, tmp_path):
    ran = deskhand("init", tmp_path, "--from", site.url, keys="y\nn\n\n" + "\n" * 4)
    assert ran.status == 0
    assert rules(tmp_path) == {"window_days": 45, "window_from": "delivery"}


def test_barred_policies_end_with_the_command_that_reads_them(deskhand, site, tmp_path):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /policies/"
    ran = deskhand("init", tmp_path, "--from", site.url)
    assert "/policies/refund-policy" not in site.asked
    command = ran.out.partition("If the site is yours, run:\n  deskhand ")[2].splitlines()[0]
    assert deskhand(*shlex.split(command), "--accept-rules").status == 0
    assert rules(tmp_path) == RULES


@pytest.mark.parametrize(("keys", "is_read"), [("y\n", True), ("\n", False)])
def test_a_terminal_asks_whether_barred_policies_may_be_read(
    deskhand, site, tmp_path, keys, is_read
):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /policies/"
    assert deskhand("init", tmp_path, "--from", site.url, keys=keys + "\n" * 9).status == 0
    assert ("/policies/refund-policy" in site.asked) == is_read


def test_options_overrule_the_site(deskhand, site, tmp_path):
    options = ("--window-days", 30, "--currency", "eur", "--name", "Mine", "--accept-rules")
    deskhand("init", tmp_path, "--from", site.url, *options)
    assert rules(tmp_path) == RULES | {"window_days": 30}
    assert (settings(tmp_path)["name"], settings(tmp_path)["currency"]) == ("Mine", "EUR")


def test_import_changes_the_settings_only_for_confirmed_rules(deskhand, site, tmp_path):
    own = '# Mine\nname = "Fernhill"\n\n[documents."a.pdf"]\nkind = "faq"\n'
    (tmp_path / "deskhand.toml").write_text(own)
    assert deskhand("kb", "import", site.url, "--shop", tmp_path).status == 0
    assert (tmp_path / "deskhand.toml").read_text() == own
    deskhand("kb", "import", site.url, "--shop", tmp_path, "--accept-rules")
    assert rules(tmp_path) == RULES
    assert (tmp_path / "deskhand.toml").read_text().startswith("# Mine\n")
    assert deskhand("kb", "check", "--shop", tmp_path).out == ""


def test_confirmed_rules_keep_their_file_until_the_owner_trusts_the_site(deskhand, site, tmp_path):
    deskhand("init", tmp_path, "--from", site.url, "--accept-rules")
    policy = tmp_path / "docs" / settings(tmp_path)["policy"]
    del site.pages["/policies/refund-policy"]
    ran = deskhand("kb", "import", site.url, "--shop", tmp_path)
    assert ran.status == 1 and "--trust-site" in ran.out and policy.exists()
    ran = deskhand("kb", "import", site.url, "--shop", tmp_path, "--trust-site")
    assert ran.status == 0 and not policy.exists()


def test_a_site_whose_every_page_breaks_off_changes_nothing(deskhand, site, tmp_path):
    deskhand("kb", "import", site.url, "--shop", tmp_path)
    before = {file: file.read_text() for file in tmp_path.rglob("*.md")}
    site.pages |= {path: html.partition(".</p>")[0] for path, html in site.pages.items()}
    ran = deskhand("kb", "import", site.url, "--shop", tmp_path)
    assert ran.status == 1 and "4  the answer broke off" in ran.out
    assert {file: file.read_text() for file in tmp_path.rglob("*.md")} == before


def test_the_owners_policy_is_never_replaced(deskhand, site, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/returns-policy.md").write_text("Returns are free.")
    deskhand("kb", "import", site.url, "--shop", tmp_path, "--accept-rules")
    assert not (tmp_path / "deskhand.toml").exists()


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, "add --ignore-robots"),
        ({"/robots.txt": Reply(500)}, "HTTP 500"),
        ({"/": Reply(302, headers={"Location": "/password"})}, "asks for a password"),
        ({"/": '<div id="app"></div>'}, "no text"),
    ],
)
def test_a_site_that_gives_nothing_leaves_no_shop(deskhand, site, tmp_path, pages, cause):
    site.pages |= pages
    ran = deskhand("init", tmp_path / "shop", "--from", site.url)
    assert ran.status == 2 and cause in ran.err
    assert not (tmp_path / "shop").exists()


@pytest.mark.parametrize("address", ["", "my shop", "file:///docs", "ftp://127.0.0.1", "http://"])
def test_what_is_no_web_address_is_refused(deskhand, tmp_path, address):
    ran = deskhand("init", tmp_path / "shop", "--from", address)
    assert ran.status == 2 and "Give a web address" in ran.err


async def test_demo_goes_from_an_address_to_the_playground_and_leaves_nothing(site, tmp_path):
    with TemporaryDirectory() as scratch:  # short, for the path of Redis's socket
        process = await asyncio.create_subprocess_exec(
            *(
                sys.executable,
                "-m",
                "bot",
                "demo",
                "--port",
                "0",
                "--no-browser",
                "--from",
                site.url,
            ),
            env=processes.environment({}, {"TMPDIR": scratch}),
            cwd=tmp_path,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            said = (await process.stdout.readuntil(b"(Ctrl-C")).decode()
            assert "£49.95" in said and "The playground is at http://127.0.0.1:" in said
            assert list(Path(scratch).glob("deskhand-shop-*/docs/*/products/stool.md"))
        finally:
            process.terminate()
            await process.wait()
        assert not list(Path(scratch).glob("deskhand-shop-*")) and not list(tmp_path.iterdir())
