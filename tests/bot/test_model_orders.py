"""Conversations about orders, with a scripted model behind the real Bedrock client."""

import json

import pytest

from tests.standins.bedrock import MODEL, Fault, UseTool
from tools.orders.model import OrderSourceError

EMAIL = "jordan@example.com"
CREAM, SHAMPOO, COMB = 1, 2, 3  # in order LLM-1003


@pytest.fixture
async def shop(harness, bedrock):
    harness.jordan.email = EMAIL
    return await harness.start(model=MODEL)


def returning(order, *items, reason="too heavy", text="", arrived=None, **more):
    units = [{"item": item, "quantity": 1, "arrived": arrived} for item in items]
    return UseTool(
        "propose_return", {"order": order, "items": units, "reason": reason} | more, text
    )


async def filed(shop, user=None):
    refunds = await shop.desk.requests.of_user((user or shop.jordan).id)
    return {(r.order, r.status): {line.name: line.quantity for line in r.lines} for r in refunds}


async def at_the_summary(shop, bedrock):
    chat = shop.chat()
    bedrock.queue(returning("LLM-1003", COMB))
    assert "Total: $11.73" in await chat.say("I want to return the comb, it's too heavy")
    return chat


async def test_a_return_takes_one_call_that_sees_the_orders_and_the_policy(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    assert "manager, who will decide" in await chat.say("yes")
    assert await filed(shop) == {("LLM-1003", "pending"): {"Wide-Tooth Comb": 1}}
    [call] = bedrock.calls
    assert "3. Wide-Tooth Comb: 1 at $12.00" in call.prompt and "within 30 days" in call.prompt
    assert "LLM-1007" not in call.prompt and "Today is" in call.system
    assert "Reason: I want to return the comb, it's too heavy" in shop.cards()[0].visible_text
    assert "Comb" not in chat.public and "$" not in chat.public


@pytest.mark.parametrize(
    "words", ["perfect", "that works", "oui", "Yes please, send it. I really need the money"]
)
async def test_a_yes_in_any_words_sends_it_and_the_manager_reads_them(shop, bedrock, words):
    chat = await at_the_summary(shop, bedrock)
    bedrock.queue(UseTool("send_request", {"order": "LLM-1003"}))
    assert "manager, who will decide" in await chat.say(words)
    assert "Waits for their yes" in bedrock.calls[-1].prompt
    assert f"Their reply to the summary: {words}" in shop.cards()[0].visible_text


async def test_a_bare_yes_after_the_models_own_question_is_left_to_the_model(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    bedrock.queue("Do you want to return the shampoo too?")
    await chat.say("hmm, the shampoo wasn't great either")
    bedrock.queue(returning("LLM-1003", COMB, SHAMPOO))
    assert "1 × Hydrate Shampoo" in await chat.say("yes")
    assert await filed(shop) == {}


async def test_after_an_aside_the_desk_asks_for_the_yes_and_reads_it_itself(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    bedrock.queue(UseTool("cannot_do", {"wish": "a voucher"}))
    assert "still waiting for you to confirm" in await chat.say("and I want a voucher on top")
    assert "manager, who will decide" in await chat.say("yes")
    assert len(bedrock.calls) == 2


async def test_an_unclear_direct_message_starts_with_the_orders_of_those_who_have_any(
    shop, bedrock
):
    unclear = "I'd like to upgrade all the items I've ordered to their most expensive variants."
    direct = shop.chat(shop.jordan, shop.slack.dm(shop.jordan))
    for chat in (direct, shop.chat(), shop.chat(shop.sam, shop.slack.dm(shop.sam))):
        bedrock.queue("Which items do you mean?")
        await chat.say(unclear)
    first_calls = [call for call in bedrock.calls if not call.is_judge]
    assert [call.is_returns_agent for call in first_calls] == [True, False, False]


@pytest.mark.parametrize("courtesy", ["You're welcome!", "All right."])
async def test_the_courtesies_that_the_prompt_suggests_need_no_judge(shop, bedrock, courtesy):
    chat = await at_the_summary(shop, bedrock)
    await chat.say("yes")
    bedrock.queue(courtesy)
    assert courtesy in await chat.say("Thanks, and leave the other order as it is")
    assert len(bedrock.calls) == 2


@pytest.mark.parametrize(
    ("words", "noted"),
    [("Je voudrais retourner le peigne de LLM-1003, il est trop lourd", True),
     ("Quiero devolver el peine del pedido LLM-1003, pesa demasiado", False)],
)  # fmt: skip
async def test_the_model_is_told_when_the_desk_lacks_their_language(shop, bedrock, words, noted):
    bedrock.queue(returning("LLM-1003", COMB))
    await shop.chat().say(words)
    assert ("and the desk does not" in bedrock.calls[0].prompt) == noted


async def test_a_person_offered_beside_a_proposal_is_no_gap_in_the_documents(shop, bedrock):
    bedrock.queue([returning("LLM-1003", COMB), UseTool("offer_person", {})])
    chat = shop.chat()
    reply = await chat.say("I want to return the comb, it's too heavy")
    assert "Total: $11.73" in reply and "I don't know" not in reply
    assert "Talk to a person" in chat.buttons


async def test_a_fault_gets_one_apology_and_a_change_of_mind_none(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    assert not any("sorry" in message.visible_text for message in chat.new)
    bedrock.queue(*[returning("LLM-1003", COMB, reason="it came snapped", arrived="damaged")] * 2)
    assert "I'm sorry that this happened" in await chat.say("in fact it came snapped")
    assert "I'm sorry that" not in await chat.say("so, the comb came snapped, as I said")


async def test_several_wishes_and_a_question_get_one_reply_and_one_yes(shop, bedrock):
    cancel = UseTool("propose_cancel", {"order": "1004", "reason": "ordered twice"})
    search = UseTool("search", {"query": "ship to Canada"})
    status = UseTool("show_order", {"order": "LLM-1005"})
    bedrock.queue([returning("LLM-1001", 1), cancel, status, search], "We ship to Canada.")
    chat = shop.chat()
    reply = await chat.say(
        "return the mask, too heavy, cancel LLM-1004, ordered twice. where's the spray? Canada?"
    )
    assert all(
        part in reply for part in ("$32.00", "$33.95", "$65.95", "1Z999", "We ship to Canada.")
    )
    await chat.click("Yes, send the requests")
    assert set(await filed(shop)) == {("LLM-1001", "pending"), ("LLM-1004", "pending")}


async def test_a_hand_off_for_one_wish_leaves_the_return_beside_it(shop, bedrock):
    unable = UseTool("hand_off", {"why": "unable", "order": "LLM-1003"})
    bedrock.queue([returning("LLM-1003", COMB), unable])
    reply = await shop.chat().say(
        "Hello. Return the comb, it's too heavy. Gift-wrap the rest of LLM-1003."
    )
    assert "Total: $11.73" in reply and "passed this to the team" in reply
    assert "Your reason:\n> Return the comb, it's too heavy.\n" in reply


async def test_a_change_of_mind_replaces_or_drops_the_proposal(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    [*_, first] = chat.new
    bedrock.queue(returning("LLM-1003", CREAM, reason=""))
    reply = await chat.say("no wait, one of the creams instead")
    assert "Define Curl Cream" in reply and "Comb" not in reply and "What's the reason" in reply
    await shop.click(shop.jordan, first, "Yes, send the request")
    bedrock.queue(UseTool("drop_proposal", {"order": "LLM-1003"}))
    assert "dropped the unsent request" in await chat.say("actually I'll hang on to it all")
    await shop.click(shop.jordan, first, "Yes, send the request")
    assert await filed(shop) == {}


async def test_what_an_order_holds_is_said_in_private_in_the_models_words(shop, bedrock):
    bedrock.queue("Order LLM-1003 holds the Wide-Tooth Comb. The total paid was $76.25.")
    chat = shop.chat()
    assert "$76.25" in await chat.say("what's in my order with the comb, and what did I pay?")
    assert "Comb" not in chat.public and "76.25" not in chat.public


async def test_a_stranger_proves_the_order_to_code_and_the_model_then_carries_on(shop, bedrock):
    chat = shop.chat(shop.sam)
    bedrock.queue(returning("LLM-1007", reason="wrong scent"))
    assert "LLM-1007 is yours" in await chat.say("return the shampoo in LLM-1007, wrong scent")
    assert "Conditioner" not in bedrock.calls[0].prompt
    assert "don't match" in await chat.say("someone@example.com")
    await chat.click("Enter it privately")
    bedrock.queue(returning("LLM-1007", 1, reason=""))
    assert "1 × Hydrate Shampoo" in await chat.submit({"details": "sam@example.com"})
    bedrock.queue(UseTool("send_request", {"order": "LLM-1007"}))
    await chat.say("go on, it was card 4242 4242 4242 4242, sam@example.com")
    assert await filed(shop, shop.sam) == {("LLM-1007", "pending"): {"Hydrate Shampoo": 1}}
    sent = str([call.body for call in bedrock.calls])
    assert len(bedrock.calls) == 3 and "@example" not in sent and "4242" not in sent


@pytest.mark.parametrize("fault", ["denied", "guardrail"])
async def test_when_the_model_fails_midway_the_buttons_carry_on_from_that_step(
    shop, bedrock, fault
):
    chat = shop.chat()
    bedrock.queue(returning("LLM-1003", COMB, reason=""))
    assert "reason" in await chat.say("I want to return the comb")
    bedrock.script = lambda call: Fault(fault)
    assert "Please confirm" in await chat.say("I never use it")
    assert "Please confirm" in await chat.say("perfect")
    await chat.click("Yes, send the request")
    assert await filed(shop) == {("LLM-1003", "pending"): {"Wide-Tooth Comb": 1}}


async def test_a_model_that_is_down_from_the_start_leaves_every_flow_working(shop, bedrock):
    bedrock.script = lambda call: Fault("denied")
    await shop.request_refund()
    assert "passed this to the team" in await shop.chat(shop.sam).say("please get me a real human")
    assert len(shop.cards()) == 2


async def test_a_wrong_item_number_is_sent_back_to_the_model(shop, bedrock):
    bedrock.queue(returning("LLM-1003", 9), returning("LLM-1003", COMB))
    assert "Total: $11.73" in await shop.chat().say("I want to return the comb, too heavy")
    assert bedrock.calls[1].tool_results == ["The order has no item 9."]


async def test_a_request_is_withdrawn_by_its_button_and_never_by_the_model(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    await chat.say("yes")
    bedrock.queue(UseTool("withdraw", {"order": "LLM-1003"}), UseTool("show_requests"))
    await chat.say("please cancel my return")
    assert set(await filed(shop)) == {("LLM-1003", "pending")}
    await chat.click("Withdraw the return of LLM-1003")
    assert set(await filed(shop)) == {("LLM-1003", "withdrawn")}


async def test_a_photo_goes_where_the_model_puts_it(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    await chat.say("yes")
    bedrock.queue(returning("LLM-1001", 1, reason="leaked", arrived="damaged"))
    await chat.say("also the mask leaked", files={"mask.png": b"1"})
    await chat.say("yes")
    bedrock.queue(UseTool("add_photos", {"order": "LLM-1003"}))
    await chat.say("and here is the comb", files={"comb.png": b"2"})
    refunds = await shop.desk.requests.of_user(shop.jordan.id)
    photos = {r.order: [photo["name"] for photo in r.photos] for r in refunds}
    assert photos == {"LLM-1001": ["mask.png"], "LLM-1003": ["comb.png"]}


async def test_the_reply_to_a_decision_starts_with_that_request(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    await chat.say("yes")
    await shop.click(shop.maya, shop.cards()[0], "Deny")
    await shop.submit(shop.maya, {"note": "It was used"})
    bedrock.queue(UseTool("show_requests"))
    assert "It was used" in await shop.chat(channel=shop.slack.dm(shop.jordan)).say("why?")
    assert "It was used" in bedrock.calls[-1].prompt


async def test_what_it_cannot_do_goes_to_a_person_with_the_order(shop, bedrock):
    bedrock.queue(UseTool("hand_off", {"why": "unable", "order": "LLM-1004"}))
    reply = await shop.chat().say("charge LLM-1004 to my other card")
    assert "passed this to the team" in reply
    assert "Verified order*\nLLM-1004" in shop.cards()[0].visible_text


async def test_a_request_filed_just_before_a_crash_is_reported_and_not_filed_again(
    shop, bedrock, monkeypatch
):
    chat = await at_the_summary(shop, bedrock)
    request = shop.desk.requests.submit

    async def file_and_die(*arguments, **named):
        await request(*arguments, **named)
        raise ConnectionError

    monkeypatch.setattr(shop.desk.requests, "submit", file_and_die)
    bedrock.queue(UseTool("send_request", {"order": "LLM-1003"}))
    assert "manager, who will decide" in await chat.say("perfect")
    assert len(shop.cards()) == 1


async def test_a_yes_beside_the_models_own_question_is_left_to_the_model(shop, bedrock):
    question = "Do you want to return the shampoo too?"
    bedrock.queue(returning("LLM-1003", COMB, text=question), returning("LLM-1003", COMB, SHAMPOO))
    chat = shop.chat()
    assert question in await chat.say("I want to return the comb, it's too heavy")
    assert "Hydrate Shampoo" in await chat.say("yes")
    assert await filed(shop) == {}


async def test_a_photo_at_the_summary_reaches_the_card_without_a_tool(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    bedrock.queue("Thank you for the photo.")
    await chat.say("here", files={"comb.png": b"teeth"})
    await chat.click("Yes, send the request")
    assert "Photo 1" in shop.cards()[0].visible_text


async def test_a_side_question_for_the_advisor_leaves_the_summary_waiting(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    bedrock.queue(UseTool("transfer_to_advisor"), "The Define Curl Cream costs $24.")
    assert "waiting for you to confirm" in await chat.say("how much is the curl cream?")
    assert "manager, who will decide" in await chat.say("yes")


async def test_a_question_is_answered_while_the_store_is_down(shop, bedrock, monkeypatch):
    async def broken(*_, **__):
        raise OrderSourceError("down")

    chat = await at_the_summary(shop, bedrock)
    monkeypatch.setattr(shop.desk.commerce.source, "by_email", broken)
    bedrock.queue(UseTool("transfer_to_advisor"), "The Define Curl Cream costs $24.")
    assert "$24" in await chat.say("how much is the curl cream?")
    bedrock.queue(UseTool("show_order"))
    assert "can't reach the order system" in await chat.say("and where are my orders?")


async def test_words_written_before_a_refusal_give_way_to_those_after_it(shop, bedrock):
    bedrock.queue(returning("LLM-1002", 1, text="Good news, I can help."), "I'm sorry about that.")
    reply = await shop.chat().say("I want to return LLM-1002, too heavy")
    assert "outside the 30-day" in bedrock.calls[1].tool_results[0]
    assert "Good news" not in reply and "I'm sorry about that." in reply and "outside" in reply


async def test_a_right_that_the_rules_miss_goes_to_a_person_in_place_of_the_refusal(shop, bedrock):
    order = {"order": "LLM-1002"}
    instead = [UseTool("drop_proposal", order), UseTool("hand_off", order | {"why": "unable"})]
    bedrock.queue(returning("LLM-1002", 1), instead)
    reply = await shop.chat().say("I want to return LLM-1002 under my country's law")
    assert reply == "I've passed this to the team, and a person will reply here."


async def test_an_order_number_that_they_never_typed_stays_out_of_the_channel(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    assert "LLM-1003" in await chat.say("yes")
    await chat.click("Withdraw the return of LLM-1003")
    assert "LLM-1003" not in chat.public


async def test_one_items_fault_does_not_carry_another_past_the_rules(harness, bedrock, tmp_path):
    policy = harness.own_shop(tmp_path) / "docs" / "returns-policy.md"
    policy.write_text("---\nreturns: {window_days: 30, final_sale: [comb]}\n---\nNo combs back.")
    harness.jordan.email = EMAIL
    await harness.start(model=MODEL)
    both = [{"item": SHAMPOO, "quantity": 1, "arrived": "wrong"}, {"item": COMB, "quantity": 1}]
    mixed = UseTool("propose_return", {"order": "LLM-1003", "items": both, "reason": "wrong"})
    bedrock.queue(mixed, returning("LLM-1003", SHAMPOO, arrived="wrong"))
    chat = harness.chat()
    await chat.say("return the shampoo in LLM-1003, it's the wrong one, and the comb too")
    assert "final sale" in bedrock.calls[1].tool_results[0]
    await chat.say("yes")
    assert await filed(harness) == {("LLM-1003", "pending"): {"Hydrate Shampoo": 1}}


async def test_where_the_models_words_are_stopped_the_orders_own_status_is_given(shop, bedrock):
    bedrock.queue("I have cancelled your order.")
    reply = await shop.chat().say("did LLM-1004 get cancelled?")
    assert "hasn't shipped yet" in reply and "I have cancelled" not in reply


async def test_of_very_large_orders_only_the_newest_and_the_named_are_listed(
    harness, bedrock, tmp_path
):
    file = harness.own_shop(tmp_path) / "orders" / "orders.json"
    first = json.loads(file.read_text())[0]
    orders = [
        {
            "number": f"LLM-{number}",
            "email": EMAIL,
            "placed_at": f"{first['placed_at'][:10]}T0{9 - at}:00:00Z",
            "items": [
                {"name": f"Clip {number}-{n}", "price": "1", "quantity": 1} for n in range(200)
            ],
        }
        for at, number in enumerate((7001, 7002, 7003))
    ]
    file.write_text(json.dumps(orders))
    harness.jordan.email = EMAIL
    await harness.start(model=MODEL)
    bedrock.queue(UseTool("show_order", {"order": "LLM-7003"}))
    await harness.chat().say("where is order LLM-7003?")
    prompt = bedrock.calls[0].prompt
    assert [f"Clip {number}-199" in prompt for number in (7001, 7002, 7003)] == [True, False, True]
    assert "[Order LLM-7002]" in prompt


async def test_code_adds_up_the_items_that_a_model_picks(shop, bedrock):
    chat = shop.chat()
    bedrock.queue(UseTool("show_prices", {"order": "LLM-1003", "items": [COMB, CREAM, COMB]}))
    reply = await chat.say("what did the comb and the cream in LLM-1003 come to?")
    assert "1 × Wide-Tooth Comb: $12.00" in reply and "Shampoo" not in reply
    assert "Total: $60.00" in reply and "before any discount" in reply
    assert len(bedrock.calls) == 1 and "$" not in chat.public


@pytest.mark.parametrize(("order", "items"), [("LLM-1007", [1]), ("LLM-1003", [0]), ("", [1])])
async def test_no_prices_are_shown_of_anothers_order_or_of_no_item(shop, bedrock, order, items):
    bedrock.queue(UseTool("show_prices", {"order": order, "items": items}), "Which order is it?")
    assert "$" not in await shop.chat().say("what did the first item in LLM-1007 cost?")
    assert len(bedrock.calls) == 2


async def test_code_adds_up_their_pending_requests(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    await chat.say("yes")
    bedrock.queue(returning("LLM-1001", 1))
    await chat.say("and the mask from LLM-1001, it's too heavy")
    await chat.say("yes")
    bedrock.queue(UseTool("show_requests", {}))
    assert "Together: $43.73" in await chat.say("how much is that in all?")
