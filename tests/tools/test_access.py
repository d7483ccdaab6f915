import asyncio

import pytest

from tests.tools.desk import an_order
from tools.access import Located, NotProved, offers_proof

EMAIL = "jordan@example.com"
ADDRESSEE = "Jordan Lee, 94107"


async def says(desk, user, text, number="LLM-1001", public=False):
    if public:
        await desk.access.note_public_text(user, text)
    return (await desk.access.prove(user, number, text)).outcome


@pytest.fixture
def two_orders(desk):
    desk.store.put(an_order(number="LLM-1002"))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("llm 1001", ["LLM-1001"]),
        ("#LLM-1001", ["LLM-1001"]),
        ("LLM–1001.", ["LLM-1001"]),
        ("please refund llm1001, thanks", ["LLM-1001"]),
        ("refund 1001 please", ["LLM-1001"]),
        ("Order#1001?", ["LLM-1001"]),
        ("mi pedido es el 1001", ["LLM-1001"]),
        ("refund orders 1042 and 1043", ["#1042", "#1043"]),
        ("it's w2378156", ["#W2378156"]),
        ("112-3456789-0123456 came broken", ["112-3456789-0123456"]),
        ("en 2001", ["EN2001"]),
        ("order XKBKNABJK", ["XKBKNABJK"]),
        ("order 7", ["#7"]),
        ("LLM-1001, Jordan Lee 1042", ["LLM-1001"]),
        ("I paid $1001 for it, or 1042.50, or 1043 euros", []),
        ("my postcode is 1042", []),
        ("write to jo1001@example.com or 1042@example.com", []),
        ("on 2026-12-20, 20/12/2026 or December 20, 2026", []),
        ("I want to order 7 masks", []),
        ("call 415-555-1001 about the 250ml one, SPF50", []),
    ],
)
async def test_order_numbers_are_found_however_they_are_typed(desk, text, numbers):
    others = "#1042 #1043 #W2378156 112-3456789-0123456 EN2001 XKBKNABJK #7 #2026"
    desk.store.put(*(an_order(number=number) for number in others.split()))
    assert await desk.access.locate(text) == Located(tuple(numbers))


@pytest.mark.parametrize(
    ("text", "expecting", "unknown"),
    [
        ("refund LLM-999", False, ["LLM-999"]),
        ("refund llm 999", False, ["llm 999"]),
        ("ABC-1001", False, ["ABC-1001"]),
        ("order 999", False, ["999"]),
        ("999", True, ["999"]),
        ("I think it was 999 maybe", True, ["999"]),
        ("999", False, []),
        ("I don't know", True, []),
        ("THANKS", True, []),
    ],
)
async def test_a_number_of_no_order_is_reported_only_if_meant_as_one(
    desk, text, expecting, unknown
):
    assert await desk.access.locate(text, expecting=expecting) == Located((), tuple(unknown))


async def test_digits_that_two_orders_share_find_neither(desk):
    desk.store.put(an_order(number="EU-1001"))
    assert await desk.access.locate("order 1001") == Located((), ("1001",))


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("it's JORDAN@example.com.", "proved"),
        ("'jordan@example.com'", "proved"),
        (ADDRESSEE, "proved"),
        ("lee jordan 94107-1234", "proved"),
        ("", "needed"),
        ("Jordan Lee", "needed"),
        ("94107", "needed"),
        ("Jordan Lee, it is 1001", "needed"),
        ("refund llm 1001, I paid $12345", "needed"),
        ("xjordan@example.com", "wrong"),
        ("jordan@example.com.evil.test", "wrong"),
        ("Jordan Lee 94108", "wrong"),
        ("Sam Lee 94107", "wrong"),
    ],
)
async def test_proof_is_the_address_or_the_name_with_the_postcode(desk, text, outcome):
    assert await says(desk, "guest", text) == outcome


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("SW1A 1AA", "sw1a1aa"),
        ("K1A0B1", "k1a 0b1"),
        ("1012 AB", "1012ab"),
        ("'02134", "02134"),
        ("2134", "02134"),
        ("94107-1234", "94107"),
        ("100-0001", "1000001"),
        ("114 55", "11455"),
        ("D02 X285", "d02x285"),
        ("01310-100", "01310100"),
    ],
)
async def test_postcodes_and_names_match_in_any_spelling(desk, stored, typed):
    desk.store.change(postcode=stored, name="José María O'Neill")
    assert offers_proof(typed)
    assert await says(desk, "guest", f"jose oneill, {typed}") == "proved"


async def test_an_order_without_details_cannot_be_proved(desk):
    desk.store.change(email="", postcode="")
    desk.workspace.emails["guest"] = ""
    assert await says(desk, "guest", "Jordan Lee 00000") == "wrong"
    assert await desk.access.recent("guest") == []


@pytest.mark.usefixtures("two_orders")
async def test_proof_belongs_to_one_user_and_one_order(desk):
    await says(desk, "guest", EMAIL)
    assert (await desk.access.order("guest", "1001")).number == "LLM-1001"
    for user, number in [("guest", "LLM-1002"), ("mallory", "LLM-1001"), ("guest", "LLM-999")]:
        with pytest.raises(NotProved):
            await desk.access.order(user, number)


@pytest.mark.usefixtures("two_orders")
@pytest.mark.parametrize("public", [True, False])
@pytest.mark.parametrize("detail", [EMAIL, ADDRESSEE])
async def test_details_that_one_user_proved_serve_only_them(desk, detail, public):
    assert await says(desk, "guest", detail, public=public) == "proved"
    for number in ("LLM-1001", "LLM-1002"):
        assert await says(desk, "mallory", EMAIL, number, public=True) == "locked"
        assert await says(desk, "mallory", ADDRESSEE, number, public=True) == "locked"
    assert await says(desk, "guest", detail, "LLM-1002") == "proved"


@pytest.mark.parametrize(("heard", "copied"), [(EMAIL, EMAIL), ("zip 94107", ADDRESSEE)])
async def test_details_overheard_in_a_channel_prove_nothing_for_another(desk, heard, copied):
    await desk.access.note_public_text("guest", heard)
    assert await says(desk, "mallory", copied) == "locked"


@pytest.mark.parametrize("public", [True, False])
async def test_typing_a_victims_address_first_gains_nothing(desk, public):
    await desk.access.note_public_text("mallory", EMAIL)
    assert await says(desk, "guest", EMAIL, public=public) == "locked"
    assert await says(desk, "mallory", EMAIL) == "locked"


async def test_putting_an_overheard_address_on_ones_own_order_gains_nothing(desk):
    await desk.access.note_public_text("guest", EMAIL)
    desk.store.put(an_order(number="LLM-1002", name="Mal Lory", postcode="10001"))
    assert await says(desk, "mallory", "Mal Lory 10001", "LLM-1002") == "proved"
    assert await says(desk, "mallory", EMAIL) == "locked"


async def test_a_neighbour_can_prove_with_the_same_postcode(desk):
    desk.store.put(an_order(number="LLM-1002", name="Sam Ray", email="sam@example.com"))
    assert await says(desk, "guest", ADDRESSEE, public=True) == "proved"
    assert await says(desk, "sam", "Sam Ray 94107", "LLM-1002", public=True) == "proved"


@pytest.mark.parametrize("detail", [EMAIL, ADDRESSEE])
async def test_the_profiles_owner_is_never_locked_out_and_ousts_a_stranger(desk, detail):
    assert await says(desk, "mallory", detail, public=True) == "proved"
    del desk.workspace.emails["jordan"]
    for _ in range(5):
        await says(desk, "jordan", "typo@example.com")
    desk.workspace.emails["jordan"] = EMAIL
    assert (await desk.access.prove("jordan", "LLM-1001")).method == "profile"
    assert await says(desk, "mallory", detail) == "locked"
    with pytest.raises(NotProved):
        await desk.access.order("mallory", "LLM-1001")


async def test_five_failures_lock_for_an_hour(desk, redis, namespace):
    outcomes = [await says(desk, "guest", f"{n}@example.com") for n in range(5)]
    assert outcomes == ["wrong"] * 4 + ["locked"]
    assert await says(desk, "guest", EMAIL) == "locked"
    key = f"{namespace}:proof:failures:guest"
    for ticket in await redis.zrange(key, 0, -1):
        await redis.zincrby(key, -3601, ticket)
    assert await says(desk, "guest", EMAIL) == "proved"


async def test_repeating_the_order_number_is_no_failure(desk):
    desk.store.put(an_order(number="LLM-1002"))
    for _ in range(6):
        assert await says(desk, "guest", "Jordan Lee here, about 1001 and 1002") == "needed"
        assert await says(desk, "guest", "it is 1001, like I said") == "needed"
    assert await says(desk, "guest", EMAIL) == "proved"


async def test_guesses_cannot_be_packed_into_one_message_or_sent_at_once(desk):
    postcodes = " ".join(str(code) for code in range(94100, 94110))
    assert await says(desk, "mallory", f"Jordan Lee {postcodes}") == "locked"
    guesses = [says(desk, "eve", f"Jordan Lee {code}") for code in range(10000, 10020)]
    assert (await asyncio.gather(*guesses)).count("wrong") <= 4


async def test_no_detail_is_stored_and_forgetting_drops_the_proof(desk, redis, namespace):
    await says(desk, "guest", f"{EMAIL} {ADDRESSEE}", public=True)
    stored = repr([(key, await redis.hgetall(key)) for key in await redis.keys(f"{namespace}:*")])
    assert "proved" in stored
    assert "jordan" not in stored.lower()
    await desk.access.forget("guest")
    assert await redis.keys(f"{namespace}:*guest*") == []
    assert await says(desk, "guest", "") == "needed"
    assert await says(desk, "mallory", EMAIL) == "locked"


async def test_recent_orders_come_from_the_profile_alone(desk):
    await says(desk, "guest", EMAIL)
    assert await desk.access.recent("guest") == []
    assert [order.number for order in await desk.access.recent("jordan")] == ["LLM-1001"]


async def test_only_control_of_the_address_is_strong_proof(desk):
    order = an_order()
    assert await says(desk, "guest", EMAIL) == "proved"
    assert not await desk.access.is_strongly_proved("guest", order)
    assert await desk.access.is_strongly_proved("jordan", order)
    practice = await desk.access.practice_order("maria")
    assert await desk.access.is_strongly_proved("maria", practice)
    assert not await desk.access.is_strongly_proved("jordan", practice)
