from datetime import timedelta

from bot.support import upkeep
from kb.site import refresh
from kb.site.addresses import Site
from kb.site.importer import import_site
from tests.standins.shopify import Shopify
from tests.standins.website import Website, product


def variant(title, price, *, name="Oak Desk", handle="oak-desk", sku=None, available=True):
    item = {"title": name, "handle": handle, "status": "ACTIVE"}
    facts = {"sku": sku, "price": price, "compareAtPrice": None, "availableForSale": available}
    return {"title": title, "product": item} | facts


async def shows(harness, path, price):
    def priced():
        documents = [d for d in harness.desk.knowledge.library.documents if d.path.endswith(path)]
        return any(v.price == price for d in documents for x in d.listings for v in x.variants)

    await harness.slack.until(priced)


async def test_a_served_site_stays_fresh_and_is_cited_by_its_link(harness, tmp_path, monkeypatch):
    docs = harness.own_shop(tmp_path) / "docs"
    with Website() as site:
        await import_site(Site.at(site.url), docs / Site.at(site.url).folder)
        site.pages["/products/stool"] = product("Rowan Stool &lt;!here&gt;", "55")
        monkeypatch.setattr(refresh, "EVERY", timedelta(0))
        await harness.start()
        await shows(harness, "stool.md", 5500)
    chat = harness.chat()
    assert "£55.00" in await chat.say("How much is the rowan stool?")
    assert f"<{site.url}/products/stool|Rowan Stool &lt;!here&gt;>" in str(chat.new[-1].blocks)


async def test_prices_and_stock_follow_shopify(harness, tmp_path, monkeypatch):
    docs = harness.own_shop(tmp_path) / "docs"
    (docs / "desk.md").write_text("# Oak Desk\n\nIt has two drawers. It costs $240.")
    (docs / "list.csv").write_text("Name,SKU,Price\nTall Lamp,L-2,30\nJug,J,9")
    monkeypatch.setattr(upkeep, "PRICES_EVERY_SECONDS", 0.1)
    async with Shopify() as shopify:
        fillers = [variant("A", "1", name=f"No {n}", handle=f"no-{n}") for n in range(250)]
        lamps = [variant(f"{n} m", f"{n}5", name="Lamp", handle="l", sku=f"L-{n}") for n in (1, 2)]
        shopify.variants = [*fillers, *lamps, variant("Default Title", "199.00")]
        await harness.start(**shopify.settings)
        await shows(harness, "desk.md", 19900)
        shopify.variants[-1] = variant("Default Title", "210.00", available=False)
        await shows(harness, "desk.md", 21000)
        reply = await harness.chat().say("How much is the oak desk?")
        assert "$210.00" in reply and "out of stock" in reply
        documents = {each.path: each for each in harness.desk.knowledge.library.documents}
        assert [x.text for x in documents["desk.md"].sections[0].lines] == ["It has two drawers."]
        assert [[v.price for v in x.variants] for x in documents["list.csv"].listings] == [
            [2500],
            [900],
        ]

        shopify.scopes.remove("read_products")
        await harness.slack.until(
            lambda: "may be out of date" in str(harness.cards()) + harness.told(harness.olu)
        )
        assert "$210.00" in await harness.chat().say("How much is the oak desk?")
        await harness.stop()
