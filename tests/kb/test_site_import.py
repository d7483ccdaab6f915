# ruff: noqa: E501
import gzip
import os
from datetime import timedelta

import pytest

from kb.errors import KnowledgeError
from kb.reading.documents import read_document
from kb.site import crawl, fetcher, refresh
from kb.site.addresses import Site
from kb.site.importer import import_site
from kb.site.manifest import Manifest
from kb.site.proposals import proposed_rules, shop_currency
from tests.standins.website import Reply, Website, page, paged, product

USUAL = {"home.md", "pages/faq.md", "policies/refund-policy.md", "products/stool.md"}


class Importing:
    def __init__(self, site, docs):
        self.site, self.pages = site, site.pages
        self.folder = docs / Site.at(site.url).folder

    async def run(self, path="", **options):
        return await import_site(Site.at(self.site.url + path), self.folder, **options)

    @property
    def files(self):
        found = self.folder.rglob("*.md")
        return {file.relative_to(self.folder).as_posix(): file.read_text() for file in found}

    def listing(self, path):
        (listing,) = read_document(path, self.files[path].encode(), "USD").listings
        return [(v.label, v.price, v.currency, v.in_stock) for v in listing.variants]


@pytest.fixture
def shop(tmp_path):
    with Website() as site:
        yield Importing(site, tmp_path / "docs")


async def test_links_lead_to_readable_files_with_their_addresses(shop):
    done = await shop.run()
    assert shop.files.keys() == USUAL
    assert shop.files["pages/faq.md"] == (
        f"---\ntitle: FAQ\nurl: {shop.site.url}/pages/faq\n---\n\n"
        "# FAQ\n\n### Do you ship to Norway?\n\nYes, in 6 days.\n"
    )
    assert shop.listing("products/stool.md") == [("", 4995, "GBP", True)]
    assert done.skipped == {"carts, accounts and searches": ["/account/login", "/cart"]}
    assert not {"/cart", "/account/login"} & {*shop.site.asked}


async def test_the_footers_contact_details_are_kept_once(shop):
    link = '<a href="mailto:hi@shop.example?subject=x">Write</a>'
    shop.pages |= {path: html.replace("View cart", link) for path, html in shop.pages.items()}
    await shop.run()
    assert shop.files["home.md"].endswith(
        "## Contact us\n\nOur email address is hi@shop.example.\n"
    )
    assert "".join(shop.files.values()).count("hi@shop.example") == 1


async def test_a_card_goes_only_if_it_leads_to_the_products_own_page(shop):
    card = '<a href="{}"><div class="name">{}</div><div class="price">£{}</div></a>'
    cards = [("/products/stool", "Rowan Stool", 40), ("/contact", "Lip Balm", 5), ("#", "Comb", 3)]
    grid = "".join(card.format(*each) for each in cards)
    shop.pages["/"] = page("Our range", f'<div><a href="/all">View all</a>{grid}</div>')
    await shop.run()
    listings = read_document("home.md", shop.files["home.md"].encode(), "GBP").listings
    assert [listing.name for listing in listings] == ["Lip Balm", "Comb"]


@pytest.mark.parametrize(
    "beside", ['<p>Free <a href="/shipping">shipping</a>.</p>', '<a href="/brand/oak">Oak Co</a>']
)
async def test_a_link_beside_a_products_price_makes_it_no_teaser(shop, beside):
    shop.pages["/products/stool"] = page("Stool", f'<div><p class="price">£5</p>{beside}</div>')
    await shop.run()
    assert shop.listing("products/stool.md") == [("", 500, "GBP", None)]


async def test_a_list_of_products_leaves_no_prices_without_their_names(shop):
    card = '<article><h3><a href="/products/{}">{}</a></h3><div class="price">{}</div><p>It is oiled by hand.</p></article>'
    cards = card.format("stool", "Rowan Stool", "GBP 49.95") + card.format(
        "ash", "Ash Stool", "GBP 60"
    )
    shop.pages["/products/ash"] = product("Ash Stool", "60")
    shop.pages["/stools"] = (
        f"<title>Our stools</title><main><p>All come assembled.</p><div>{cards}</div></main>"
    )
    shop.pages["/categories/new"] = page("New", card.format("ash", "Ash Stool", "Coming soon"))
    shop.pages["/help/categories/care"] = page("Care", "Oil it once a year.")
    shop.pages["/"] = page("Welcome", "Hello.", list(shop.pages))
    done = await shop.run()
    assert shop.files.keys() == USUAL | {"products/ash.md", "stools.md", "help/categories/care.md"}
    assert shop.files["stools.md"].endswith("# Our stools\n\nAll come assembled.\n")
    assert done.skipped["lists of products"] == ["/categories/new"]


async def test_sitemaps_lead_to_pages_that_nothing_links_to(shop):
    shop.pages["/robots.txt"] = f"Sitemap: {shop.site.url}/maps.xml"
    shop.pages["/maps.xml"] = shop.site.sitemap(["/a.xml.gz", "/maps.xml"], "sitemapindex")
    shop.pages["/a.xml.gz"] = gzip.compress(shop.site.sitemap(["/help/account"]).encode())
    shop.pages["/help/account"] = page("Your account", "No account is needed.")
    await shop.run()
    assert shop.files.keys() == USUAL | {"help/account.md"}


async def test_repeats_searches_translations_and_old_news_are_skipped(shop):
    copies = ["/collections/all/products/stool", "/products/stool?variant=2", "/faq-copy", "/moved"]
    others = ["/search?q=oak", "/?add-to-cart=2", "/blogs/news/sale", "/fr/livraison", "/secret"]
    french = '<link rel="alternate" hreflang="fr" href="/fr">'
    shop.pages["/"] = page("Welcome", "Hello.", ["/pages/faq", *copies, *others], french)
    shop.pages |= {path: page(path, "Not wanted.") for path in others}
    shop.pages["/secret"] = page("VIP", "Use VIP50.", head='<meta name="robots" content="noindex">')
    shop.pages[copies[0]] = shop.pages["/products/stool"]
    shop.pages["/faq-copy"] = page(
        "FAQ", "<h3>Do you ship to Norway?</h3><p>Yes, in 6 days.</p>",
        head='<link rel="canonical" href="/pages/faq">',
    )  # fmt: skip
    shop.pages["/moved"] = Reply(301, headers={"Location": "/pages/faq"})
    await shop.run()
    assert shop.files.keys() == USUAL


def in_language(language, html):
    return html.replace("<html>", f'<html lang="{language}">')


async def test_products_and_policies_in_another_language_are_skipped_unless_unique(shop):
    english = '<link rel="alternate" hreflang="en" href="/pages/faq">'
    french = {
        "/fr/products/tabouret": product("Tabouret", "49.95"),
        "/fr-ca/returns": page("Retours", "Sous 45 jours."),
        "/faq-en-francais": page("Questions", "Oui, en 6 jours.", head=english),
        "/warranty": page("Warranty", "It lasts two years."),
    }
    shop.pages["/"] = page("Welcome", "Hello.", [*shop.pages, *french])
    shop.pages |= {path: in_language("en", html) for path, html in shop.pages.items()}
    shop.pages |= {path: in_language("fr", html) for path, html in french.items()}
    done = await shop.run()
    assert shop.files.keys() == USUAL | {"warranty.md"}
    assert len(done.skipped["other languages and countries"]) == 3


async def test_a_copy_of_a_site_knows_its_translations_by_their_usual_address(shop):
    head = (
        '<link rel="canonical" href="https://fernhill.example/">'
        '<link rel="alternate" hreflang="fr" href="https://fernhill.example/fr/">'
    )
    shop.pages["/"] = page("Welcome", "Hello.", ["/pages/faq", "/fr/faq"], head)
    shop.pages["/fr/faq"] = page("Questions", "Oui, en 6 jours.")
    await shop.run()
    assert shop.files.keys() == USUAL and "/fr/faq" not in shop.site.asked


async def test_a_help_centre_is_read_without_the_rest_of_its_site(shop):
    shop.pages["/hc"] = page("Help", "Pick a topic.", ["/hc/articles/1", "/pages/faq"])
    shop.pages["/hc/articles/1"] = page("Can I pay later?", "Yes, with Klarna.")
    await shop.run("/hc")
    assert shop.files.keys() == {"hc.md", "hc/articles/1.md"}
    await shop.run()
    assert shop.files.keys() == USUAL | {"hc.md", "hc/articles/1.md"}


async def test_it_never_leaves_the_site(shop):
    with Website() as other:
        style = f'<link rel="stylesheet" href="{other.url}/a.css">'
        shop.pages["/"] = page("Welcome", "Hello.", ["/away", f"{other.url}/pages/faq"], style)
        shop.pages["/away"] = Reply(302, headers={"Location": f"{other.url}/pages/faq"})
        shop.pages["/robots.txt"] = f"Sitemap: {other.url}/sitemap.xml"
        own = f"<url><loc>{shop.site.url}/</loc></url></urlset>"
        shop.pages["/sitemap.xml"] = f"<urlset><url><loc>{other.url}/pages/faq</loc></url>{own}"
        done = await shop.run()
        assert done.skipped == {f"leads to another site, {other.url}": ["/away"]}
        assert other.asked == []


async def test_a_copy_of_a_site_is_read_where_it_is(shop):
    with Website() as usual:
        canonical = f'<link rel="canonical" href="{usual.url}/">'
        shop.pages["/"] = page("Welcome", "Hello.", [f"{usual.url}/pages/faq"], canonical)
        await shop.run()
        assert shop.files.keys() == USUAL and usual.asked == []


async def test_robots_txt_holds_also_after_a_redirect_until_the_owner_says_otherwise(shop):
    shop.pages["/robots.txt"] = "User-agent: *\nDisallow: /*refund\nDisallow: /products.json"
    shop.pages["/pages/faq"] = Reply(302, headers={"Location": "/policies/refund-policy"})
    await shop.run()
    assert not [path for path in shop.site.asked if "refund" in path or "products.json" in path]
    await shop.run(ignore_robots=True)
    assert "policies/refund-policy.md" in shop.files


async def test_a_429_is_waited_out_and_a_long_one_ends_the_import(shop):
    replies = [Reply(429, headers={"Retry-After": "1"}), shop.pages["/pages/faq"]]
    shop.pages["/pages/faq"] = lambda _: replies.pop(0)
    await shop.run()
    assert shop.files.keys() == USUAL
    shop.pages["/sitemap.xml"] = Reply(429, headers={"Retry-After": "3600"})
    done = await shop.run()
    assert shop.site.asked[-1] == "/sitemap.xml"
    assert done.incomplete == "the site asks for a pause of 3,600 seconds"
    assert shop.files.keys() == USUAL


async def test_limits_end_an_endless_site_and_spare_its_policies(shop, monkeypatch):
    monkeypatch.setattr(crawl, "MAX_PAGES", 12)
    links = [f"/day?n={n}" for n in range(50)]
    shop.pages["/"] = page("Welcome", "Hello.", ["/huge", *links, "/policies/refund-policy"])
    shop.pages["/day"] = lambda query: page(query["n"], f"Day {query['n']} is free.")
    shop.pages["/huge"] = "a" * (fetcher.MAX_PAGE_BYTES + 1)
    done = await shop.run()
    assert done.limit == "12 pages" and "day-n-0.md" in shop.files and len(shop.files) <= 12
    assert "policies/refund-policy.md" in shop.files
    assert done.skipped["larger than 5 MB"] == ["/huge"]
    monkeypatch.setattr(fetcher, "MAX_TOTAL_BYTES", 1024**2)
    assert (await shop.run()).incomplete == "the limit of 1 MB was reached"


async def test_a_linked_style_sheet_hides_and_a_banner_on_every_page_goes(shop):
    shop.pages["/a.css"] = ".staff {display: none} .elementor-invisible {visibility: hidden}"
    for path in ("/", "/pages/faq", "/policies/refund-policy"):
        text = f'<div class="elementor-invisible">About {path}.</div><p class="staff">STAFF50</p>'
        style = '<link href="/a.css" rel="stylesheet">'
        shop.pages[path] = page(path, f"{text}<div>Menu Cancel</div>", head=style)
    await shop.run()
    assert shop.files["pages/faq.md"].endswith("# /pages/faq\n\nAbout /pages/faq.\n")


POLICIES = ("/pages/about", "/pages/terms", "/policies/refund-policy")


async def test_a_banner_is_no_answer_to_a_question_that_it_happens_to_follow(shop):
    banner = "<div><p>Gift Wrapping</p><p>We wrap every order by hand.</p></div>"
    texts = {path: f"<p>About {path}.</p>" for path in ("/", *POLICIES)}
    texts["/pages/contact"] = "<p>Call 555 0100.</p><h2>Any questions?</h2><form><input></form>"
    texts["/pages/faq"] = "<h2>Do you wrap?</h2><p>We wrap every order by hand.</p>"
    shop.pages |= {path: page(path, text + banner, list(texts)) for path, text in texts.items()}
    await shop.run()
    assert "Gift Wrapping" not in "".join(shop.files.values())
    assert {path for path, text in shop.files.items() if "by hand" in text} == {"home.md", "pages/faq.md"}  # fmt: skip
    assert shop.files["pages/faq.md"].endswith("Do you wrap?\n\nWe wrap every order by hand.\n")


async def test_a_banner_that_the_first_page_lacks_stays_on_no_other(shop):
    banner = "<p>We wrap every order by hand.</p>"
    shop.pages |= {path: page(path, f"<p>About {path}.</p>{banner}") for path in POLICIES}
    shop.pages["/"] = page("Welcome", "Hello.", POLICIES)
    await shop.run()
    assert "by hand" not in "".join(shop.files.values())


async def test_an_answer_that_many_articles_share_stays(shop):
    shop.pages |= {p: page(p, f"<h2>Is {p} free?</h2><p>Yes, always.</p>") for p in POLICIES}
    shop.pages["/"] = page("Welcome", "Hello.", POLICIES)
    await shop.run()
    assert "".join(shop.files.values()).count("Yes, always.") == 3


def shopify_feed(count):
    def item(n):
        variants = [
            {"title": "Small", "price": "10.00", "available": True, "compare_at_price": None},
            {"title": "Large", "price": "12.50", "available": False, "compare_at_price": "15.00"},
        ]
        return {"id": n, "title": f"Mug {n}", "handle": f"mug-{n}", "variants": variants}

    return paged([item(n) for n in range(1, count + 1)], lambda items: {"products": items})


async def test_shopifys_feed_gives_the_catalogue_and_its_failure_loses_nothing(shop):
    currency = '<script>Shopify.currency = {"active":"CAD"}</script>'
    shop.pages["/"] = page("Welcome", "Hello.", ["/products/mug-1"], currency)
    shop.pages["/products.json"] = feed = shopify_feed(260)
    await shop.run()
    before = shop.files
    assert len(before) == 260 + len(USUAL) and "/products/mug-1" not in shop.site.asked
    assert shop.listing("products/mug-260.md") == [
        ("Small", 1000, "CAD", True),
        ("Large", 1250, "CAD", False),
    ]
    for fault in (Reply(403), Reply(404), '{"products": []}'):
        shop.pages["/products.json"] = fault
        assert (await shop.run()).incomplete and shop.files == before
    for fault in (Reply(500), '{"products": [{"id"'):
        shop.pages["/products.json"] = lambda q, f=fault: f if q["page"] == "2" else feed(q)
        assert (await shop.run()).incomplete and shop.files == before
    shop.pages["/products.json"] = shopify_feed(259)
    assert (await shop.run()).changes["removed"] == ["products/mug-260.md"]


async def test_woocommerces_feed_gives_variations_in_minor_units(shop):
    def item(number, price, **more):
        prices = {"price": price, "currency_code": "EUR", "currency_minor_unit": 2}
        return {"id": number, "name": "Cook&#8217;s Apron", "prices": prices} | more

    link = f"{shop.site.url}/product/apron/"
    parents = [item(1, "4000", permalink=link, variations=[{"id": 2}], description="<p>Linen.</p>")]
    sizes = [
        item(2, "4000", parent=1, variation="Size: Small", is_in_stock=True),
        item(3, "4450", parent=1, variation="Size: Large", is_in_stock=False),
    ]
    shop.pages["/wp-json/wc/store/v1/products"] = paged(lambda q: sizes if "type" in q else parents)
    await shop.run()
    assert shop.listing("product/apron.md") == [
        ("Small", 4000, "EUR", True),
        ("Large", 4450, "EUR", False),
    ]
    assert shop.files["product/apron.md"].endswith("# Cook’s Apron\n\nLinen.\n")


async def test_run_again_it_updates_what_changed_and_removes_what_is_gone(shop):
    await shop.run()
    untouched = (shop.folder / "home.md").stat().st_mtime_ns
    shop.pages["/products/stool"] = product("Rowan Stool", "55")
    del shop.pages["/pages/faq"]
    done = await shop.run()
    assert (done.changes["updated"], done.changes["removed"]) == (
        ["products/stool.md"],
        ["pages/faq.md"],
    )
    assert shop.listing("products/stool.md")[0][1] == 5500
    assert shop.files.keys() == USUAL - {"pages/faq.md"}
    assert (shop.folder / "home.md").stat().st_mtime_ns == untouched


async def test_a_page_that_is_taken_out_of_search_engines_is_removed(shop):
    await shop.run()
    hidden = '<meta name="robots" content="noindex">'
    shop.pages["/products/stool"] = page("Stool", "For staff.", head=hidden)
    assert (await shop.run()).changes["removed"] == ["products/stool.md"]


async def test_what_the_owner_wrote_edited_or_deleted_stays_so(shop):
    shop.folder.mkdir(parents=True)
    (shop.folder / "home.md").write_text("Mine.")
    await shop.run()
    (shop.folder / "pages/faq.md").write_text("Edited.")
    (shop.folder / "products/stool.md").unlink()
    policy = shop.folder / "policies/refund-policy.md"
    policy.write_bytes(policy.read_bytes().replace(b"\n", b"\r\n"))
    shop.pages["/policies/refund-policy"] = page("Refund policy", "It is 60 days.")
    for faq in (page("FAQ", "New words."), Reply(404)):
        shop.pages["/pages/faq"] = faq
        await shop.run()
        assert (shop.files["home.md"], shop.files["pages/faq.md"]) == ("Mine.", "Edited.")
        assert "products/stool.md" not in shop.files
    assert "60 days" in policy.read_text()
    await shop.run(restore=True)
    assert shop.files.keys() == USUAL and shop.files["home.md"] == "Mine."


@pytest.mark.parametrize(
    "fault",
    [
        Reply(500),
        Reply(403),
        Reply(404),
        Reply(body="<h1>Refund policy</h1><p>You can", cut=True),
        Reply(body=""),
        page("Oops", "Something went wrong."),
        page("Down for maintenance", "Try later."),
        Reply(302, headers={"Location": "/password"}),
        Reply(302, headers={"Location": "/"}),
    ],
)
async def test_a_site_that_half_answers_loses_nothing(shop, fault):
    await shop.run()
    before = shop.files
    shop.pages |= dict.fromkeys(shop.pages.keys() - {"/"}, fault)
    assert (await shop.run()).incomplete
    assert shop.files == before


@pytest.mark.parametrize(
    "fault",
    [
        page("Oops", "Something went wrong."),
        page("Refund policy", "You can return unused items. But").partition("But")[0],
        Reply(404),
        Reply(403),
        Reply(302, headers={"Location": "/pages/faq"}),
        Reply(302, headers={"Location": "/soon"}),
    ],
)
async def test_the_returns_policy_outlasts_a_fault_on_its_page_alone(shop, fault):
    shop.pages["/products.json"] = shopify_feed(20)
    shop.pages["/soon"] = page("Soon", "We are redecorating.")
    policy = f"docs/{shop.folder.name}/policies/refund-policy.md"
    await shop.run()
    before, whole = shop.files, shop.pages["/policies/refund-policy"]
    shop.pages["/policies/refund-policy"] = fault
    assert "returns policy" in (await shop.run(policy=policy)).incomplete
    assert before.items() <= shop.files.items()
    shop.pages["/policies/refund-policy"] = whole.replace("45", "60")
    assert (await shop.run(policy=policy)).changes["updated"] == ["policies/refund-policy.md"]


async def test_a_page_that_moves_keeps_its_file_or_stays_deleted(shop):
    await shop.run()
    (shop.folder / "pages/faq.md").unlink()
    for path in ("/policies/refund-policy", "/pages/faq"):
        shop.pages[f"/new{path}"] = shop.pages[path].replace("45", "60")
        shop.pages[path] = Reply(301, headers={"Location": f"/new{path}"})
    for _ in range(2):
        assert not (await shop.run()).incomplete
        assert shop.files.keys() == USUAL - {"pages/faq.md"}
        assert "60 days" in shop.files["policies/refund-policy.md"]


async def test_a_deleted_file_stays_deleted_when_its_page_goes_and_returns(shop):
    await shop.run()
    (shop.folder / "pages/faq.md").unlink()
    for faq in (Reply(404), shop.pages["/pages/faq"]):
        shop.pages["/pages/faq"] = faq
        await shop.run()
    assert "pages/faq.md" not in shop.files


async def test_a_site_that_empties_is_believed_only_on_the_owners_word(shop):
    days = {f"/day/{n}": page(f"Day {n}", f"Day {n} is free.") for n in range(20)}
    usual = dict(shop.pages)
    shop.pages |= days | {"/sitemap.xml": shop.site.sitemap(days)}
    await shop.run()
    shop.pages |= dict.fromkeys(days, Reply(404)) | {"/sitemap.xml": shop.site.sitemap(usual)}
    assert (await shop.run()).incomplete and len(shop.files) == 24
    assert not (await shop.run(trust_site=True)).incomplete and shop.files.keys() == USUAL


async def test_prices_keep_their_currency_when_the_home_page_fails(shop):
    currency = '<script>Shopify.currency = {"active":"CAD"}</script>'
    shop.pages |= {"/": page("Hi", "Hello.", head=currency), "/products.json": shopify_feed(1)}
    await shop.run()
    before = shop.files
    shop.pages["/"] = Reply(500)
    with pytest.raises(KnowledgeError, match="HTTP 500"):
        await shop.run()
    shop.pages["/"] = page("Oops", "Something went wrong.")
    await shop.run()
    assert shop.files == before


async def test_the_whole_site_leaves_a_blog_that_was_asked_for(shop):
    post = '<script type="application/ld+json">{"@type": "BlogPosting"}</script>'
    shop.pages["/stories"] = page("Stories", "Ours.", ["/stories/oil"])
    shop.pages["/stories/oil"] = page("Oiling", "Oil it yearly.", head=post)
    await shop.run("/stories")
    await shop.run()
    assert "stories/oil.md" in shop.files


async def test_another_spelling_of_the_address_is_the_same_import(shop):
    shop.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    await shop.run(ignore_robots=True)
    await shop.run("/")
    assert [*Manifest.of(shop.folder).sources] == [f"{shop.site.url}/"]


async def test_a_mistyped_part_does_not_import_the_whole_site(shop):
    with pytest.raises(KnowledgeError, match="not found"):
        await shop.run("/hlep")


async def test_unlisted_pages_are_read_only_if_they_are_help_in_the_menu(shop):
    noindex = '<meta name="robots" content="noindex">'
    shop.pages["/"] = page("Welcome", "Hello.", ["/shipping", "/vip"])
    shop.pages["/sitemap.xml"] = shop.site.sitemap(["/staff-guide"])
    shop.pages["/shipping"] = page("Shipping", "It is free.", head=noindex)
    shop.pages["/staff-guide"] = page("Staff", "Use STAFF50.", head=noindex)
    shop.pages["/vip"] = Reply(body=page("VIP", "Use VIP50."), headers={"X-Robots-Tag": "none"})
    await shop.run()
    assert shop.files.keys() == USUAL | {"shipping.md"}


@pytest.mark.parametrize(("label", "encoding"), [("iso-8859-1", "cp1252"), ("utf8mb4", "utf-8")])
async def test_a_servers_charset_is_read_as_a_browser_does(shop, label, encoding):
    body = page("FAQ", "It’s €5.").encode(encoding)
    shop.pages["/pages/faq"] = Reply(200, body, {"Content-Type": f"text/html; charset={label}"})
    await shop.run()
    assert "It’s €5." in shop.files["pages/faq.md"]


async def test_an_address_of_wide_letters_fits_a_file_name(shop):
    paths = ["/" + "%F0%9D%90%92" * 70 + end for end in "ab"]
    shop.pages["/"] = page("Welcome", "Hello.", paths)
    shop.pages |= {path: page(path[-1], "Words.", ()) for path in paths}
    await shop.run()
    assert len(shop.files) == 3


async def test_a_site_that_is_down_loses_nothing_and_writes_nothing(shop):
    await shop.run()
    before = shop.files
    shop.site.stop()
    with pytest.raises(KnowledgeError, match="cannot be read: no connection"):
        await shop.run()
    assert shop.files == before


async def test_an_address_cannot_name_a_file_outside_the_folder(shop):
    shop.pages["/"] = page("Welcome", "Hello.", ["/..%2F..%2Fdeskhand.toml", "/a_b", "/a-b"])
    shop.pages |= {p: page(p, "Words.", ()) for p in ("/..%2F..%2Fdeskhand.toml", "/a_b", "/a-b")}
    await shop.run()
    assert len(shop.files) == len(list(shop.folder.parents[1].rglob("*.md"))) == 4


@pytest.mark.parametrize("writable", [True, False])
async def test_the_daily_refresh_follows_the_site(shop, shop_with, monkeypatch, writable):
    await shop.run()
    desk = shop_with({})
    shop.pages["/products/stool"] = product("Rowan Stool", "55")
    shop.pages["/policies/refund-policy"] = page("Refund policy", "It is 60 days.")
    del shop.pages["/pages/faq"]

    async def refreshed():
        failures = [each async for each in desk.knowledge.sites.refresh()]
        texts = {d.title: d.text for d in (await desk.library()).documents}
        return failures, texts

    assert "£49.95" in (await refreshed())[1]["Rowan Stool"]
    (shop.folder / "policies/refund-policy.md").write_text("# Refund policy\n\nMy words.")
    before = shop.files
    monkeypatch.setattr(refresh, "EVERY", timedelta(0))
    monkeypatch.setattr(refresh.os, "access", os.access if writable else lambda *_: False)
    failures, texts = await refreshed()
    assert not failures and "£55.00" in texts["Rowan Stool"] and "FAQ" not in texts
    assert "My words." in texts["Refund policy"]
    assert (shop.files == before) is not writable
    shop.site.stop()
    desk.restart()
    failures, kept = await refreshed()
    assert len(failures) == 1 and kept == texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You have thirty days after receiving it to request a return.", {"window_days": 30, "window_from": "delivery"}),
        ("Refunds take 5 days. Return it within 2 weeks of purchase.", {"window_days": 14, "window_from": "order"}),
        ("We cannot accept returns on sale items or gift cards.", {"final_sale": ["sale", "gift cards"]}),
        ("These cannot be returned:\n\n- earrings\n- swimwear", {"final_sale": ["earrings", "swimwear"]}),
        ("Mail your item to 4 Mill Road.", {"send_back": "Mail your item to 4 Mill Road."}),
        ("We have a 30-day return policy, which means you have 30 days after receiving your item to request a return.", {"window_days": 30, "window_from": "delivery"}),
        ("Shipping costs, if any, are not refundable. We ship to any country.", {}),
        ("If it is too late, you may send it back for store credit.", {}),
        ("If we agree, mail it to 4 Mill Road.", {"send_back": "If we agree, mail it to 4 Mill Road."}),
        ("We will tell you where to send it.", {"send_back": "We will tell you where to send it."}),
        ("If 30 days have gone by since your purchase, we can’t offer a refund. An item that is returned more than 30 days after delivery gets credit.", {"window_days": 30, "window_from": "order"}),
        ("Certain types of items cannot be returned, like perishable goods (such as food or flowers) and custom products.", {"final_sale": ["perishable", "custom"]}),
        ("For hygiene reasons, earrings and swimwear cannot be returned or exchanged.", {"final_sale": ["earrings", "swimwear"]}),
        ("Please note that all gift cards are final sale and cannot be refunded. Used mats cannot be returned.", {"final_sale": ["gift cards"]}),
        ("We cannot accept returns for:\n\n- gift cards\n- swimwear", {"final_sale": ["gift cards", "swimwear"]}),
        ("A gift that was shipped directly to a friend gets credit.\n\nMail your return to:\n\nFernhill Ltd  \n4 Mill Road\n\nYou pay for the postage, which is not refunded.", {"send_back": "Mail your return to: Fernhill Ltd, 4 Mill Road"}),
        ("Returns must be sent to this address: [INSERT RETURN ADDRESS]\n\nWe will e-mail you a return label.", {"send_back": "We will e-mail you a return label."}),
        ("Mail your return to:\n\n[Company Name]  \n4 Mill Road", {}),
        ("Use this return address:\n\n[Insert the street and the town of your warehouse here]", {}),
        ("Return it within [insert period, such as 30 days]. [Insert goods] are final sale.", {}),
        ("Within 30 days, mail your return to {{ shop.address }}.", {"window_days": 30, "window_from": "order"}),
        ("Mail it to 4 Mill Road, marked [order number].", {"send_back": "Mail it to 4 Mill Road, marked [order number]."}),
        ("Adjust details like the return address to suit your business.", {}),
        ("E-mail us for the return address.", {"send_back": "E-mail us for the return address."}),
        ("Our return address is 4 Mill Road.", {"send_back": "Our return address is 4 Mill Road."}),
        ("In the European Union you can return it within 14 days. Elsewhere, return it within 7 days.", {"window_days": 7, "window_from": "order", "countries": {"EU": 14}}),
        ("Return it within 30 days. In the EU you can return it within 14 days for any reason.", {"window_days": 30, "window_from": "order"}),
        ("Shipping fees are non-refundable. Do not send it back to the maker.", {}),
    ],
)  # fmt: skip
def test_rules_are_proposed_with_their_sentences(text, expected):
    proposals = list(proposed_rules(read_document("returns.md", text.encode(), "USD")))
    assert {key: value for each in proposals for key, value in each.keys.items()} == expected
    assert all(each.sentences for each in proposals)


@pytest.mark.parametrize(
    "text",
    [
        "We cannot accept returns of used or washed rugs, mats, or throws; or clearance items, unless they are faulty or sent wrongly.",
        "We cannot accept returns on rugs, mats or throws, unless faulty.",
        "Opened face creams and hair oils cannot be returned.",
        "Worn shoes are not returnable.",
        "Courses are non-refundable once they have begun.",
        "After assembly, desks and beds cannot be returned.",
        "For orders from abroad, we do not accept returns on rugs.",
        "Swimwear (without its seal) cannot be returned.",
        "Some rugs are final sale.",
        "Custom rings and bracelets are final sale.",
        "Bath or beach towels cannot be returned.",
        "Sale items such as shoes or bags cannot be returned.",
        "These cannot be returned if they are wet:\n\n- rugs\n- mats",
        "We cannot accept returns for:\n\n- rugs\n- mats that were cut to size",
        "We do not offer refunds for change of mind.",
    ],
)
def test_no_final_sale_is_proposed_from_what_may_be_a_condition(text):
    assert not list(proposed_rules(read_document("returns.md", text.encode(), "USD")))


async def test_a_product_keeps_only_the_names_of_other_products(shop):
    cards = "<h3>Ash Bench</h3><p>It is ash, at $90.</p><h3>Elm Desk</h3><p>It is elm.</p>"
    faq = "<h3>Is it oiled?</h3><p>Twice.</p>"
    shop.pages["/products/bench"] = product("Ash Bench", "90")
    shop.pages["/products/desk"] = product("Elm Desk", "200")
    shop.pages["/products/stool"] = product("Rowan Stool", "49.95").replace("</main>", f"{cards}{faq}</main>")  # fmt: skip
    shop.pages["/"] = page("Welcome", f"<p>We are in Leeds.</p>{cards}")
    shop.pages["/sitemap.xml"] = shop.site.sitemap(["/products/bench", "/products/desk"])
    await shop.run()
    stool = shop.files["products/stool.md"]
    assert stool.endswith("oak.\n\n- Ash Bench\n\n- Elm Desk\n\n### Is it oiled?\n\nTwice.\n")
    assert "$90" not in shop.files["home.md"]


async def test_a_first_page_that_features_a_product_is_not_its_page(shop):
    shop.pages["/"] = product("Rowan Stool", "49.95")
    await shop.run()
    assert "49.95" in shop.files["products/stool.md"] and "49.95" not in shop.files["home.md"]


async def test_a_bare_sign_on_a_price_tag_tells_the_currency(shop):
    shop.pages["/products/stool"] = page("Rowan Stool", '<p class="price">$49.95</p><p>Oak.</p>')
    done = await shop.run()
    assert shop_currency(done.home, done.pages) == "USD"


@pytest.mark.parametrize("has_product_pages", [True, False])
async def test_other_pages_list_products_only_where_none_has_a_page(shop, has_product_pages):
    links = ["/pages/spring", *["/products/stool"] * has_product_pages]
    shop.pages["/"] = f"<h1>Welcome</h1><p>Hello.</p>{''.join(f'<a href={x}>a</a>' for x in links)}"
    shop.pages["/pages/spring"] = "<h1>Spring</h1><p>North Island: £22</p><p>South Island: £31</p>"
    await shop.run()
    document = read_document("spring.md", shop.files["pages/spring.md"].encode(), "GBP")
    assert len(document.listings) == (0 if has_product_pages else 2)
    assert "South Island: £31" in document.text


@pytest.mark.parametrize(
    "link", [r"\"/pages/delivery\"", r"\"\/pages\/delivery\"", "'/pages/delivery'"]
)
async def test_a_menu_that_a_script_writes_leads_to_help(shop, link):
    menu = f"<script>menu = \"<a href={link}>Delivery</a><a href='/vip'>VIP</a>\"</script>"
    shop.pages["/"] = shop.pages["/"].replace("</body>", f"{menu}</body>")
    shop.pages["/pages/delivery"] = page("Delivery", "Parcels take 4 days.")
    await shop.run()
    assert shop.files.keys() == USUAL | {"pages/delivery.md"}
    assert "/vip" not in shop.site.asked
