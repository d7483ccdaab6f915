"""The order of what waits for people."""


async def test_urgent_hand_offs_come_first_in_pending_and_on_the_home_tab(shop, admin):
    await shop.request_refund()
    await shop.chat().say("I want to talk to a human")
    await shop.chat(shop.sam).say("The dryer caught fire in my hand")
    for listing in (await admin.run("pending"), (await admin.home()).visible_text):
        places = [listing.index(w) for w in ("harm or danger", "LLM-1001", "Asked for a person")]
        assert places == sorted(places)
