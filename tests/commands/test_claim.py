"""A Redis belongs to one shop and one Slack workspace."""

import asyncio
import json
import re
import shutil

import pytest

from bot.commands.claim import run as claim_command
from bot.commands.doctor import examine
from bot.errors import SetupError
from bot.settings import load_settings
from bot.storage.owner import claim, read_owner


def rename(shop, name):
    settings = shop / "deskhand.toml"
    line = f'name = "{name}"' if name else ""
    settings.write_text(re.sub(r"(?m)^name = .*$", line, settings.read_text()))
    return shop


@pytest.fixture
def other(sample, tmp_path):
    copy = shutil.copytree(sample, tmp_path / "other", ignore=shutil.ignore_patterns(".deskhand"))
    return rename(copy, "Tea Room")


@pytest.mark.parametrize(
    "command", [["refunds"], ["orders"], ["ask", "hi"], ["kb", "list"], ["search", "hi"]]
)
def test_a_second_shop_is_refused_and_told_how_to_go_on(deskhand, sample, other, command):
    assert deskhand("refunds", "--shop", sample).status == 0
    refused = deskhand(*command, "--shop", other)
    assert (refused.status, refused.out) == (2, "")
    for words in ("Luna Locks", "Tea Room", "DESKHAND_NAMESPACE", "deskhand claim"):
        assert words in refused.err
    assert deskhand("refunds", "--shop", sample).status == 0


def test_a_namespace_of_its_own_lets_it_share_the_server(deskhand, environment, sample, other):
    deskhand("refunds", "--shop", sample)
    environment["DESKHAND_NAMESPACE"] += "tea"
    assert deskhand("refunds", "--shop", other).status == 0


def test_a_named_shop_is_the_same_in_any_folder(deskhand, sample, own_sample):
    assert [deskhand("refunds", "--shop", shop).status for shop in (sample, own_sample)] == [0, 0]


def test_shops_without_names_go_by_their_folders(deskhand, own_sample, other):
    first, second = rename(own_sample, ""), rename(other, "")
    statuses = [deskhand("refunds", "--shop", shop).status for shop in (first, second, first)]
    assert statuses == [0, 2, 0]


@pytest.mark.parametrize("name", ["Tea Room", ""])
def test_shops_made_by_init_differ_even_under_one_name_at_one_path(deskhand, tmp_path, name):
    def status_of_a_new_shop():
        deskhand("init", shop := tmp_path / "shop", "--sample")
        return deskhand("refunds", "--shop", rename(shop, name)).status

    assert status_of_a_new_shop() == 0
    first = (tmp_path / "shop").rename(tmp_path / "first")
    assert status_of_a_new_shop() == 2
    assert deskhand("refunds", "--shop", first).status == 0


def test_a_backup_restores_into_the_same_shop_made_anew(deskhand, environment, tmp_path):
    for shop in ("lost", "new"):
        deskhand("init", tmp_path / shop, "--sample")
    deskhand("backup", file := tmp_path / "backup", "--shop", tmp_path / "lost")
    environment["DESKHAND_NAMESPACE"] += "new"
    assert deskhand("restore", file, "--shop", tmp_path / "new").status == 0


def test_a_renamed_shop_claims_its_data_after_a_yes(deskhand, sample, other):
    deskhand("refunds", "--shop", sample)
    declined = deskhand("claim", "--shop", other, keys="\n")
    assert declined.status == 1 and "Luna Locks" in declined.err
    assert deskhand("refunds", "--shop", other).status == 2
    assert deskhand("claim", "--shop", other, keys="y\n").status == 0
    assert [deskhand("refunds", "--shop", shop).status for shop in (other, sample)] == [0, 2]


@pytest.mark.parametrize(("shared_state", "status"), [(False, 0), (True, 2)])
def test_a_private_redis_follows_its_folder(
    deskhand, environment, other, tmp_path, shared_state, status
):
    del environment["REDIS_URL"]
    if shared_state:
        environment["DESKHAND_STATE_DIR"] = str(tmp_path / "state")
    assert deskhand("refunds", "--shop", other).status == 0
    moved = rename(other, "Coffee Room").rename(tmp_path / "moved")
    assert deskhand("refunds", "--shop", moved).status == status


async def test_data_from_before_owners_is_claimed_whole(harness, redis, namespace):
    await harness.start()
    _, card = await harness.request_refund()
    await harness.stop()
    await redis.delete(f"{namespace}:owner")
    await harness.start()
    await harness.click(harness.maya, card, "Approve")
    assert "Approved by" in card.visible_text
    assert (await read_owner(redis, namespace)).keys() == {"shop", "id", "workspace", "bot"}


@pytest.mark.parametrize("fact", ["workspace", "bot"])
async def test_another_slack_is_refused_until_it_claims(harness, redis, namespace, fact):
    await claim(redis, namespace, {fact: "ELSEWHERE"})
    with pytest.raises(SetupError, match=f"Slack {fact} ELSEWHERE.*deskhand claim"):
        await harness.start()
    results = [each async for each in examine(load_settings(harness.shop, **harness.settings))]
    assert [each.verdict for each in results if "ELSEWHERE" in each.detail] == ["FAIL"]

    settings = load_settings(harness.shop, **harness.settings)
    assert await asyncio.to_thread(claim_command, settings, yes=True) == 0
    await harness.start()


async def test_of_shops_that_start_at_once_one_gets_it(redis, namespace):
    owners = [{"shop": str(number), "workspace": str(number)} for number in range(8)]
    tries = (claim(redis, namespace, owner) for owner in owners)
    outcomes = await asyncio.gather(*tries, return_exceptions=True)
    winners = [owner for owner, outcome in zip(owners, outcomes, strict=True) if outcome is None]
    assert winners == [await read_owner(redis, namespace)]


def test_another_shops_backup_is_restored_only_when_claimed(
    deskhand, environment, sample, other, tmp_path
):
    deskhand("backup", file := tmp_path / "backup", "--shop", sample)
    environment["DESKHAND_NAMESPACE"] += "new"
    refused = deskhand("restore", file, "--shop", other)
    assert refused.status == 2 and "Luna Locks" in refused.err and "--claim" in refused.err
    assert deskhand("restore", file, "--shop", other, "--claim").status == 0
    assert deskhand("refunds", "--shop", other).status == 0

    older = {key: part for key, part in json.loads(file.read_text()).items() if key != "owner"}
    file.write_text(json.dumps(older))
    assert deskhand("restore", file, "--shop", other).status == 0
