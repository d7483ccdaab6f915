# ruff: noqa: E501
"""Ways in which hand-made sites and site builders lay out what they say."""

import pytest
from yarl import URL

from kb.reading.documents import read_document
from kb.reading.pages import read_page
from kb.site.addresses import Site
from kb.site.fetcher import Fetched
from kb.site.importer import import_site
from kb.site.parsing import parse_page
from tests.standins.website import Website, page

ORDER = "<button>Add to bag</button>"


def body(html, **options):
    return read_page(f"<h1>Help</h1>{html}", **options).body


def prices(html):
    product = read_page(html).product
    return product and [(str(each.price), each.in_stock) for each in product.variants]


@pytest.mark.parametrize(
    "html",
    [
        f'<h1>Wool Hat</h1><p class="mt-4 text-lg">$24.00</p>{ORDER}',
        '<h1>Wool Hat</h1><form action="/cart/add"><button><b>Add to cart</b> | $24.00</button></form>',
        '<div><div class="product-title">Wool Hat</div><div class="product-price">$24.00</div></div>',
        '<h1>Wool Hat</h1><p class="price"><span class="on-sale">$30.00</span> <span>$24.00</span></p>',
        '<div><h1>Wool Hat</h1><p class="price">$24.00</p><div>Two hats <div class="price">$40.00</div></div></div>',
        '<h1>Wool Hat</h1><p class="price">$24.00</p><h2>Scarf</h2><span>Sold out</span>',
        f'<h1>Wool Hat</h1><p class="price">$24.00</p>{ORDER}<h2>Scarf</h2><button>Sold out</button>',
        '<h1>Wool Hat</h1><p class="price"><span>$24.00</span> <span class="sale-badge">$6.00</span></p>',
        '<h1>Wool Hat</h1><p class="price"><span>$24.00</span> <span class="savings">-$6.00</span></p>',
        '<h1>Wool Hat</h1><div id="price"><div class="price price--show-badge">$24.00</div></div>',
        f"<div><h1>Wool Hat</h1><p>$24.00</p>You save <b>$6.00</b>{ORDER}</div>",
    ],
)
def test_a_price_needs_no_markup_of_its_own(html):
    assert read_page(html).title == "Wool Hat"
    assert prices(html) == [("24.00", None)]


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Shipping</h1><p>$5.00</p>",
        f"<h1>Hats</h1><div><p>Wool</p><p>$5.00</p></div>{ORDER * 3}",
        f"<h1>Wool Hat</h1><p>Gift wrap: <b>$5.00</b></p>{ORDER}",
        f"<h1>Wool Hat</h1><div>You save <b>$6</b>{ORDER}</div>",
        f"<h1>Wool Hat</h1><div><span>Free shipping over</span> <b>$50</b>{ORDER}</div>",
        f"<h1>Wool Hat</h1><div><b>$5</b> off your first order{ORDER}</div>",
        f"<h1>Wool Hat</h1><div><p>Gift wrap</p><p>+$3</p>{ORDER}</div>",
        f"<h1>Wool Hat</h1><div><p>Gift wrap</p><p>$3</p><button>Choose</button></div>{ORDER}",
        '<header><a href="/shop">Order now</a></header><h1>Delivery</h1><p>$5.00</p>',
        '<div class="top-nav"><a href="/shop">Order now</a></div><h1>Delivery</h1><p>$5.00</p>',
    ],
)
def test_another_bare_amount_is_no_products_price(html):
    assert not prices(html)


@pytest.mark.parametrize(
    "html",
    [
        '<main><span>Sold out</span><h1>Wool Hat</h1><p class="price">$24.00</p></main>',
        '<h1>Wool Hat</h1><p class="price">$24.00</p><h3>Details</h3><button disabled>Sold out</button>',
    ],
)
def test_a_product_is_sold_out_above_its_title_or_on_its_only_button(html):
    assert prices(html) == [("24.00", False)]


@pytest.mark.parametrize(
    ("html", "kept"),
    [
        ("<h2>What does the law say about returns?</h2><p>You have 14 days.</p>", "14 days"),
        ("<h2>What do the rules say?</h2><p>You have 14 days.</p>", "14 days"),
        ('<div id="apple-crumb-cake"><p>It has nuts.</p></div>', "nuts"),
        ('<div><p>Trade orders ship in a week.</p><form action="/login"><input></form></div>', "a week"),
        ("<div><p>Final sale</p><h2>Sale items</h2><p>They are marked red.</p></div>", "Final sale"),
    ],
)  # fmt: skip
def test_content_that_resembles_furniture_stays(html, kept):
    assert kept in body(f"<p>We ship on Mondays.</p>{html}")


@pytest.mark.parametrize("offer", ["$5 off", "$40/month", "<b>$40</b> <small>a month</small>"])
def test_a_cards_discount_or_instalment_is_no_price(offer):
    html = f'<h1>Shop</h1><div><a href="/item"><h3>Wool Hat</h3><p>{offer}</p></a></div>'
    assert not read_page(html, in_site=True).teasers


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Shipping &amp; returns · Fernhill</title><h1>Quick and easy.</h1>", "Shipping & returns"),
        ("<title>Fernhill</title><h2>Shipping and returns</h2><h2>Norway</h2>", "Shipping and returns"),
        ("<title>Fernhill — Our terms</title><h1>Our terms</h1><h1>Questions</h1>", "Our terms"),
        ("<title>Shipping &amp; returns</title><h1>Our shipping terms</h1>", "Our shipping terms"),
    ],
)  # fmt: skip
def test_a_title_names_the_pages_subject(html, title):
    assert read_page(f"{html}<p>We are fast.</p>", address="shipping-returns").title == title


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<div><div>Phone</div><div>0113 496 0000</div></div>", "Phone: 0113 496 0000"),
        ("<div><span>Express</span><span>2 days</span><span>$9</span></div>", "Express: 2 days, $9"),
        ("<div><b>Repairs</b><span>We mend every chair.</span></div>", "**Repairs** We mend every chair."),
        ("<p><span>Wo</span><span>rking days only.</span></p>", "Working days only."),
        ("<p>We ship to\n      Norway and\n      Sweden.</p>", "We ship to Norway and Sweden."),
        ("<h2>Terms</h2><h4>Every order leaves within two days.</h4>", "## Terms\n\nEvery order leaves within two days."),
        ("<h3>Express</h3><h4>$9.00</h4><p>It is fast.</p>", "### Express\n\n$9.00\n\nIt is fast."),
    ],
)  # fmt: skip
def test_words_are_joined_and_parted_as_a_visitor_sees_them(html, expected):
    assert body(html) == expected


@pytest.mark.parametrize(
    "furniture",
    [
        '<div><h2>Welcome back!</h2><div><form action="/account/login"><input type="password"></form></div><p>No account yet?</p></div>',
        "<div>" + "<div><div>★★★★★</div><p>Mine came in a day and was free.</p></div>" * 2 + "</div>",
        "<section><h2>What gardeners are saying</h2><p>Mine came in a day.</p></section>",
        "<p>← Back to the shop</p><p>Loading the feed...</p><p>© 2020 Fernhill. All rights reserved.</p>",
        "<noscript><h2>Please turn on JavaScript</h2></noscript>",
    ],
)  # fmt: skip
def test_log_ins_reviews_and_signposts_are_not_the_shops_words(furniture):
    assert body(f"<p>We ship on Mondays.</p>{furniture}") == "We ship on Mondays."


@pytest.mark.parametrize(
    "html",
    [
        '<style>.topic:not(.active) {{display:none}}</style><div><button></button><button></button></div><div><div class="topic active"></div><!-- next --><div class="topic">{}</div></div>',
        "<noscript>{}</noscript>",
    ],
)
def test_a_panel_that_waits_its_turn_and_a_scripts_fallback_are_content(html):
    assert body(html.format("<h2>Norway</h2><p>Six days.</p>")) == "## Norway\n\nSix days."


def test_a_hidden_panel_that_nothing_switches_to_stays_hidden():
    style = "<style>.promo:not(.active) {display:none}</style>"
    panels = (
        '<div class="promo active">Hats are in.</div><div class="promo"><h2>Use OLD50</h2></div>'
    )
    assert body(f"{style}<div>{panels}</div>") == "Hats are in."


def test_an_encoded_address_that_stands_alone_is_no_menu():
    code = bytes([7, *(each ^ 7 for each in b"hi@shop.example")]).hex()
    link = f'<a href="/cdn-cgi/l/email-protection"><span data-cfemail="{code}">hidden</span></a>'
    assert body(f"<p>{link}</p>") == "hi@shop.example"


def test_a_description_that_only_repeats_the_page_is_not_added():
    data = '{"@type": "Product", "name": "Hat", "description": "Home / Hat. It is knitted from soft grey merino wool in Leeds.", "offers": {"price": 5}}'
    text = "This hat is knitted from soft grey merino wool in Leeds."
    html = f'<script type="application/ld+json">{data}</script><h1>Hat</h1><p>{text}</p>'
    assert read_page(html).body == text


@pytest.mark.parametrize(
    ("notice", "kept"),
    [
        ("Free shipping over <b>$60</b> | New colours", "## Free shipping\n\nFree shipping over $60.\n\n"),
        ("Free shipping on all orders until 3 May", ""),
        ("You are $12 away from free shipping", ""),
    ],
)  # fmt: skip
def test_the_first_page_keeps_the_terms_that_stand_around_it(notice, kept):
    footer = "<footer><p>Write to hi@shop.example</p><p>Mon–Fri 9am–5pm</p></footer>"
    html = f'<div class="announcement">{notice}</div><main><p>We knit.</p></main>{footer}'
    contacts = "Our email address is hi@shop.example.\n\nOur opening hours are Mon–Fri 9am–5pm."
    assert read_page(html, is_home=True).body == f"We knit.\n\n{kept}## Contact us\n\n{contacts}"
    assert read_page(html).body == "We knit."


@pytest.mark.parametrize(
    "html",
    [
        '<main><h1>Hi</h1><div class="review"><p>Got free shipping on all of it</p></div></main>',
        '<div class="modal"><p>Join for free shipping on all orders</p></div><main><h1>Hi</h1></main>',
        "<main><h1>Hi</h1></main><footer><dialog>Join for free shipping on all orders</dialog></footer>",
    ],
)  # fmt: skip
def test_a_review_or_a_pop_up_sets_no_terms_of_shipping(html):
    assert "shipping" not in read_page(html, is_home=True).body


def test_a_wordpress_post_is_one_at_any_address():
    html = b'<body class="single single-post"><h1>Our summer</h1></body>'
    fetched = Fetched(URL("http://shop.example/our-summer"), html, "text/html", "", "")
    assert parse_page(fetched, [], False).is_post


async def imported(site, folder):
    await import_site(Site.at(site.url), folder)
    return {file.name: file.read_text() for file in folder.rglob("*.md")}


@pytest.mark.parametrize(
    "files",
    [
        {"/app.js": 'menu = [{label: "Help", href: "pages/faq"}]'},
        {"/app.js": "fetch(`${base}parts/footer.html`)", "/parts/footer.html": '<a href="/pages/faq">Help</a>'},
        {"/sitemap.xml": "<urlset><url><loc>http://usual.example/pages/faq</loc></url></urlset>"},
    ],
)  # fmt: skip
async def test_help_is_found_without_a_link_in_the_page(files, tmp_path):
    with Website() as site:
        home = page("Welcome", "We knit.", [], '<script src="/app.js"></script>')
        site.pages |= {"/": home, **files}
        found = await imported(site, tmp_path)
    assert "Yes, in 6 days." in found["faq.md"] and "footer.md" not in found


HIDDEN = '<meta name="robots" content="noindex">'


@pytest.mark.parametrize("script", ['<script src="/app.js"></script>', "<script>{}</script>"])
async def test_a_script_makes_no_hidden_page_public_and_opens_no_account(script, tmp_path):
    code = 'menu = [{href: "/staff-guide"}]; load("/account/menu.html")'
    with Website() as site:
        site.pages["/"] = page("Welcome", "We knit.", [], script.format(code))
        site.pages |= {"/app.js": code, "/staff-guide": page("Staff", "Use VIP50.", [], HIDDEN)}
        assert (await imported(site, tmp_path)).keys() == {"home.md"}
    assert "/staff-guide" in site.asked and "/account/menu.html" not in site.asked


def sends_on(target):
    return f'{HIDDEN}<meta http-equiv="Refresh" content="0; url={target}"><p>One moment.</p>'


async def test_a_first_page_that_sends_visitors_on_stands_for_the_page_that_it_leads_to(tmp_path):
    with Website() as site:
        site.pages["/start"] = page("Welcome", "We knit.", ["/vip", "/loop", "/members"])
        site.pages |= {"/": sends_on("/start"), "/vip": page("VIP", "Use VIP50.", [], HIDDEN)}
        site.pages |= {"/loop": sends_on("/loop"), "/members": sends_on("/account/login")}
        assert (await imported(site, tmp_path)).keys() == {"start.md"}
    assert "/account/login" not in site.asked


async def test_a_policy_that_now_sends_visitors_on_is_no_longer_quoted(tmp_path):
    with Website() as site:
        await imported(site, tmp_path)
        site.pages["/policies/refund-policy"] = sends_on("/returns")
        site.pages["/returns"] = page("Refund policy", "You can return items within 14 days.")
        said = "".join((await imported(site, tmp_path)).values())
    assert "14 days" in said and "45 days" not in said


async def test_a_card_gives_the_price_that_a_script_fills_in_on_the_products_page(tmp_path):
    card = '<a href="/item?id={0}"><h3>{0} Hat</h3><p>${1}</p></a>'
    grid = f"<div>{card.format('Wool', 24)}{card.format('Straw', 18)}</div>"
    with Website() as site:
        site.pages = {"/": page("Welcome", grid, []), "/item": page("Item", "Please wait.", [])}
        home = (await imported(site, tmp_path))["home.md"]
    listings = read_document("home.md", home.encode(), "USD").listings
    assert {each.name: each.variants[0].price for each in listings} == {
        "Wool Hat": 2400,
        "Straw Hat": 1800,
    }


def test_a_products_lines_stay_apart_and_its_rows_of_links_go():
    links = '<div><a href="/chat">Order by chat</a> <a href="/dm">Message us</a></div>'
    lines = "<div><p>It is warm.</p><span>Soft wool</span><br><span>One size</span></div>"
    found = read_page(f'<h1>Wool Hat</h1><p class="price">$24</p>{links}{lines}')
    assert found.body == "It is warm.\n\nSoft wool  \nOne size"


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("5 years", "## Paint\n\n5 years"),
        ("Warranty", "## Warranty: Paint"),
        ("02", "## Paint"),
    ],
)
def test_a_label_above_a_heading_is_no_part_of_the_section_before(label, expected):
    html = f"<p>Frames last.</p><div><p>{label}</p><h2>Paint</h2><p>It is covered.</p></div>"
    assert body(html) == f"Frames last.\n\n{expected}\n\nIt is covered."


@pytest.mark.parametrize(
    "contents",
    [
        '<ul><li><a href="#a">Do you ship abroad?</a></li><li><a href="#b">Can I pay later?</a></li></ul>',
        '<table><tr><td><a href="/help#all">Orders<br>Is it sent?<br>Is it lost?<br>Is it late?</a></td><td></td></tr></table>',
        '<div class="mini-cart"><p>There is nothing in your basket at the moment, so have a look around.</p></div>',
    ],
)  # fmt: skip
def test_a_table_of_contents_or_a_cart_goes_even_from_a_page_of_few_words(contents):
    html = f"{contents}<h2>Do you ship abroad?</h2>Yes.<h2>Can I pay later?</h2>No."
    assert body(html).endswith("## Do you ship abroad?\n\nYes.\n\n## Can I pay later?\n\nNo.")
    assert body(html).count("?") == 2 and "basket" not in body(html)


def test_marks_for_question_and_answer_may_have_a_space_before_the_colon():
    html = b"<h1>Help</h1><p><b>Q</b> : Do you ship in winter?</p><p><b>A</b> : All year.</p>"
    section = read_document("help.html", html, "USD").sections[-1]
    assert (section.headings[-1], section.lines[0].text) == ("Do you ship in winter?", "All year.")


@pytest.mark.parametrize(("declared", "expected"), [(12, ["12.00", "20.00"]), (9, ["9.00"])])
def test_shopifys_script_completes_a_declared_price_that_it_agrees_with(declared, expected):
    variants = '[{"price":1200,"public_title":"Small"},{"price":2000,"public_title":"Large"}]'
    script = f'<script>var meta = {{"product":{{"variants":{variants}}}}};\n</script>'
    html = f'<meta property="og:price:amount" content="{declared}">{script}<h1>Wool Hat</h1>'
    assert prices(html) == [(price, None) for price in expected]
    sold_out = '<meta property="og:availability" content="out of stock">'
    assert prices(sold_out + html) == [(price, False) for price in expected]


def test_a_note_on_stock_is_about_its_own_row():
    rows = b"name,size,price,stock\nHat,S,5,Back in May\nHat,M,5,4\nHat,L,5,Back in June\n"
    said = [
        line.text for each in read_document("a.csv", rows, "USD").sections for line in each.lines
    ]
    assert "Stock of S: Back in May. Stock of L: Back in June." in " ".join(said)


def test_a_page_that_only_names_its_shop_is_called_by_its_address():
    html = '<meta property="og:site_name" content="Fernhill"><title>Fernhill</title><p>Ask us.</p>'
    assert read_page(html, address="returns-portal").title == "Returns portal"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p><b>Phone:</b>0113 496 0000</p>", "**Phone:** 0113 496 0000"),
        ("<p>It is oak.<br>\u200d<br>It is\u200b oiled.</p>", "It is oak.  \n\nIt is oiled."),
        ('<p><a href="https://maps.example/maps/1">4 Mill Road</a></p>', "[4 Mill Road](https://maps.example/maps/1)"),
        ('<p><a href="https://g.page/fernhill">4 Mill Road</a></p>', "[4 Mill Road](https://g.page/fernhill)"),
    ],
)  # fmt: skip
def test_an_editors_leftovers_are_not_quoted_and_an_address_is_no_menu(html, expected):
    assert body(html) == expected


@pytest.mark.parametrize("role", ['role="tabpanel"', ""])
def test_an_accordion_that_calls_itself_a_row_of_tabs_is_content(role):
    answer = "Yes, we do. Parcels to most countries take six working days."
    asked = (
        '<div role="tab"><h4><a href="#a" aria-expanded="false">Do you ship abroad?</a></h4></div>'
    )
    tabs = '<ul role="tablist"><li role="tab">Orders</li><li role="tab">Returns</li></ul>'
    html = f'{tabs}<div role="tablist">{asked}<div id="a" {role}>{answer}</div></div>'
    assert body(html) == f"#### Do you ship abroad?\n\n{answer}"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p><b>Fernhill&nbsp;</b>takes <b>ret</b><b>urns</b>.</p>", "**Fernhill** takes **returns**."),
        ("<table><tr><td><p>4 Mill Road</p><p>Open daily.</p></td><td></td></tr></table>", "4 Mill Road\n\nOpen daily."),
        ("<h2>Share this product</h2><p>It is oak.</p>", "It is oak."),
    ],
)  # fmt: skip
def test_markup_that_means_nothing_changes_no_words(html, expected):
    assert body(html) == expected


@pytest.mark.parametrize(
    "html",
    [
        '<title>2" Ribbon</title><meta property="og:title" content="2" Ribbon"><meta property="og:price:amount" content="3"><p>It is red.</p>',
        '<div itemscope itemtype="https://schema.org/Product"><meta itemprop="name" content="2" Ribbon"><h1>2" Ribbon</h1><p itemprop="offers" itemscope><b itemprop="price">3</b></p></div><meta property="og:type" content="product">',
    ],
)
def test_an_inch_mark_does_not_cut_a_name_short(html):
    assert read_page(html).title == '2" Ribbon'


def test_a_price_in_large_type_is_the_products_and_an_amount_in_a_sentence_stays():
    terms = '<p>Shipping is free over <span class="money">$50</span> in Leeds.</p>'
    html = f"<h1>Wool Hat</h1><h2>$24.00</h2>{terms}{ORDER}"
    assert prices(html) == [("24.00", None)]
    assert read_page(html).body == "Shipping is free over $50 in Leeds."


def test_a_name_with_a_dash_loses_the_shops_name_after_it():
    data = '{"@type": "Product", "name": "Pegs – pack of 4 - Fernhill", "offers": {"price": 5}}'
    html = f'<script type="application/ld+json">{data}</script><h1>Pegs – pack of 4</h1>'
    assert read_page(html).title == "Pegs – pack of 4"
