# A page is easier to compare with its neighbours on one line.
# ruff: noqa: E501
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.errors import KnowledgeError
from kb.reading.documents import read_document
from kb.reading.markup import html_to_markdown


def read(html, name="page.html", currency="USD"):
    return read_document(name, html.encode(), currency)


def said(document):
    return [line.text for section in document.sections for line in section.lines]


def answers(document):
    return {s.headings[-1]: " ".join(x.text for x in s.lines) for s in document.sections if s.lines}


def offers(document):
    (listing,) = document.listings
    return listing.name, [(v.label, v.price, v.currency, v.in_stock) for v in listing.variants]


def declared(thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


POLICY = "<h1>Refund policy</h1><p>You can send back unused items within 45 days.</p>"
FURNITURE = [
    '<a class="skip-link" href="#main">Skip to content</a>',
    '<div class="announcement-bar"><p>New spring colours are in</p></div>',
    '<header><h1><a href="/">Fernhill</a></h1><a href="/account">Log in</a> Search</header>',
    '<div role="dialog"><h2>Your cart</h2><p>Subtotal $0.00</p></div>',
    '<div id="CartDrawer"><h2>Your cart</h2><p>Subtotal $0.00</p></div>',
    '<div><ul><li><a href="/a">Chairs</a></li><li><a href="/b">Tables</a></li></ul></div>',
    "<div><h3>Sign in</h3><form><label>Password</label><input></form></div>",
    '<div class="site-footer"><p>Made in Leeds.</p></div>',
    '<div class="ajax-cart"><p>The item you just added is unavailable.</p></div>',
    "<footer><h2>Newsletter</h2><p>Sign up</p></footer>",
]


@pytest.mark.parametrize("content", [f"<main>{POLICY}</main>", f"<div>{POLICY}</div>"])
@pytest.mark.parametrize("furniture", FURNITURE)
def test_a_page_is_its_main_content(furniture, content):
    document = read(f"{furniture}{content}{furniture}")
    assert document.text == "# Refund policy\n\nYou can send back unused items within 45 days."
    assert document.listings == ()


@pytest.mark.parametrize("first", ["b", "strong"])
@pytest.mark.parametrize("second", ["b", "strong"])
def test_bold_type_that_was_cut_in_two_is_joined(first, second):
    html = f"<p>A <{first}>7</{first}><{second} class='x'>-day</{second}> policy<br>holds.</p>"
    assert html_to_markdown(html).split() == ["A", "**7-day**", "policy", "holds."]


def test_a_header_goes_even_from_a_page_that_says_less_than_it():
    header = "<header><p>The item you just added is unavailable.</p><p>Total $0.00</p></header>"
    assert said(read(f"{header}<div>We cater for weddings.</div>")) == ["We cater for weddings."]


@pytest.mark.parametrize(
    "html",
    [
        '<div class="has-nav drawer-open">{}</div>',
        '<form id="aspnetForm">{}</form>',
        "<style>body {{ display: none }}</style>{}",
        "<table><tr><td>{}</td></tr></table>",
    ],
)
def test_what_wraps_the_whole_page_is_kept(html):
    assert said(read(html.format(POLICY))) == ["You can send back unused items within 45 days."]


@pytest.mark.parametrize(
    "html",
    [
        '<h3><button aria-controls="a">{q}</button></h3><div id="a" hidden><p>{a}</p></div>',
        '<h3>{q}</h3><div style="display: none">{a}</div>',
        '<h3>{q}</h3><div hidden="until-found">{a}</div>',
        '<h3>{q}</h3><div style="height:0;overflow:hidden;opacity:0">{a}</div>',
        "<details><summary>{q}</summary><p>{a}</p></details>",
        "<dl><dt>{q}</dt><dd hidden>{a}</dd></dl>",
        '<style>.panel {{display:none}}</style><button>{q}</button><div class="panel">{a}</div>',
        '<div class="faq-q">{q} <span>+</span></div><div class="hidden">{a}</div>',
        '<a href="#a">{q}</a><div id="a" class="collapse" style="display:none">{a}</div>',
        "<h3>{q}</h3>{faq}",
        "{faq}",
    ],
)
def test_a_collapsed_answer_is_content(html):
    q, a = "Do you ship to Norway?", "Yes, in 6 working days."
    entity = {"@type": "Question", "name": q, "acceptedAnswer": {"text": f"<p>{a}</p>"}}
    faq = declared({"@type": "FAQPage", "mainEntity": [entity]})
    assert answers(read("<h1>Help</h1>" + html.format(q=q, a=a, faq=faq))) == {q: a}


@pytest.mark.parametrize("name", ["page.html", "page.md"])
@pytest.mark.parametrize(
    "secret",
    [
        "<p hidden>Use STAFF50.</p>",
        '<p style="DISPLAY : none !important">Use STAFF50.</p>',
        '<p style="visibility:hidden">Use STAFF50.</p>',
        '<p style="position:absolute;left:-9999px">Use STAFF50.</p>',
        '<style>p {display:block} h2, .x {color:red} .staff, #b {display:none}</style><p class="staff">Use STAFF50.</p>',
        '<style>@media screen {div > [data-staff] {display:none}}</style><div><p data-staff>Use STAFF50.</p></div>',
        '<p class="d-none">Use STAFF50.</p>',
        '<p style="opacity:0">Use STAFF50.</p>',
        '<style>.h-0 {height:0} .clip {overflow:hidden}</style><p class="h-0 clip">Use STAFF50.</p>',
        '<style>.clip {overflow:hidden}</style><p class="clip" style="height:0">Use STAFF50.</p>',
        '<div style="height:0;overflow:hidden"><p>Use STAFF50.</p></div>',
        '<style>.staff {max-height:0px; overflow:hidden}</style><p class="staff">Use STAFF50.</p>',
    ],
)  # fmt: skip
def test_what_is_hidden_is_not_quoted(secret, name):
    document = read(f"<h1>Help</h1><h3>Any discounts?</h3>{secret}<p>None today.</p>", name)
    assert said(document) == ["None today."]
    assert "STAFF50" not in document.text


def test_bold_words_that_open_several_paragraphs_head_them():
    said = "We do all that we can to make you happy, so write to us and we will soon put it right."
    labels = ("Shipping", "Returns", "Note")
    body = "".join(f"<p><b>{label}:</b> {said}</p>" for label in labels)
    document = read(f"<h1>Help</h1><h6>hi@shop.example</h6>{body}<p>LEEDS LS1 4AB</p><p>Yes.</p>")
    assert list(answers(document)) == ["Help", "Shipping", "Returns"]


@pytest.mark.parametrize(
    "style",
    [
        "opacity:0;transition:opacity 1s",
        "opacity:0;transform:translateY(20px)",
        "opacity:0.9",
        "height:0",
        "height:0;overflow:hidden;padding-bottom:56%",
    ],
)
def test_what_fades_in_or_overflows_is_content(style):
    assert said(read(f'<p>Hello.</p><p style="{style}">Seen.</p>')) == ["Hello.", "Seen."]


@pytest.mark.parametrize("marks", ['class="clear fades"', 'data-w-id="1" style="opacity:0"'])
def test_what_another_rule_or_a_site_builder_fades_in_is_content(marks):
    style = "<style>.clear {opacity:0} .fades {transition:opacity 1s}</style>"
    assert said(read(f"{style}<p>Hello.</p><p {marks}>Seen.</p>")) == ["Hello.", "Seen."]


def test_a_page_that_is_hidden_whole_until_it_has_loaded_is_read():
    menu = "<nav>" + '<a href="/a">Chairs</a>' * 3 + "</nav>"
    whole = f'<div style="opacity:0">{menu}{POLICY}<p style="opacity:0">X1.</p></div>'
    document = read(f"<div>{whole}</div><script>{'let a;' * 99}</script>")
    assert said(document) == ["You can send back unused items within 45 days."]


def test_an_address_that_cloudflare_encodes_is_read():
    code = bytes([7, *(each ^ 7 for each in b"hi@shop.example")]).hex()
    link = f'<a href="/cdn-cgi/l/email-protection" data-cfemail="{code}">[email protected]</a>'
    assert said(read(f"<p>Write to {link} today.</p>")) == ["Write to hi@shop.example today."]


def test_a_line_break_in_bold_type_stays():
    assert "**Oak**  \nIt is oiled." in read("<p><b>Oak<br></b>It is oiled.</p>").text


def test_what_a_script_will_bring_into_view_is_content():
    style = "<style>.terms {opacity:0} html.on .terms {opacity:1}</style>"
    assert said(read(f'{style}<p>Hello.</p><p class="terms">Seen.</p>')) == ["Hello.", "Seen."]


def test_what_some_screens_show_is_content():
    style = "@media (max-width: 600px) {.a {display:none}} .b {display:none} .b.on {display:block}"
    document = read(f'<style>{style}</style><p class="a">Wide.</p><p class="b on">Open.</p>')
    assert said(document) == ["Wide.", "Open."]


@pytest.mark.parametrize(
    ("price", "expected"),
    [
        ('<div class="price">$49<sup>95</sup></div>', (4995, "USD", None)),
        ('<div class="price"><sup>$</sup> <b>49</b> <sup>95</sup></div>', (4995, "USD", None)),
        ('<p class="price">1.249<span class="cents">95</span> €</p>', (124995, "EUR", None)),
        ('<form action="/cart/add"><p class="price">$5</p><button>Sold out</button></form>', (500, "USD", False)),
        ("<p>It costs $49<sup>95</sup>.</p>", (4995, "USD", None)),
        ("<p><del>$80.00</del><ins>$64.00</ins></p>", (6400, "USD", None)),
        ("<p><strike>$80.00</strike> $64.00</p>", (6400, "USD", None)),
        ('<p><span style="text-decoration: line-through">$80</span> $64</p>', (6400, "USD", None)),
        ('<p><i class="price--compare">$80</i> <i class="price--sale">$64</i> Sale</p>', (6400, "USD", None)),
        ('<div class="price"><s>£120</s> £90 <span class="badge">Sold out</span></div>', (9000, "GBP", False)),
        ('<style>.price:not(.gone) .badge {display:none}</style><div class="price">$42 <span class="badge">Sold out</span></div>', (4200, "USD", None)),
    ],
)  # fmt: skip
def test_a_product_has_the_price_that_a_visitor_sees(price, expected):
    related = '<h2>You may also like</h2><a href="/products/bulb"><h3>Bulb</h3><p>$6.00</p></a>'
    document = read(f"<main><h1>Rowan Stool</h1>{price}<p>It has three legs.</p>{related}</main>")
    assert offers(document) == ("Rowan Stool", [("", *expected)])


OFFER = {"price": "42.00", "priceCurrency": "EUR", "availability": "https://schema.org/InStock"}
KETTLE = {"@type": "Product", "name": "Tin Kettle", "offers": OFFER}


@pytest.mark.parametrize(
    "head",
    [
        declared(KETTLE),
        declared({"@graph": [{"@type": "WebSite"}, KETTLE | {"offers": {"@id": "o"}}, OFFER | {"@id": "o"}]}),
        declared([KETTLE | {"name": "Lid", "offers": {"price": 5}}, KETTLE | {"@type": ["Product"]}]),
        declared(KETTLE | {"name": "Tin Kettle | Fernhill"}),
        declared(KETTLE | {"offers": {"availability": "InStock", "priceSpecification": [{"price": 50, "priceType": "ListPrice"}, {"price": 42, "priceCurrency": "EUR"}]}}),
        '<div itemscope itemtype="http://schema.org/Product"><meta itemprop="name" content="Tin Kettle"><div itemprop="offers" itemscope><meta itemprop="price" content="42"><meta itemprop="priceCurrency" content="EUR"><link itemprop="availability" href="http://schema.org/InStock"></div></div>',
        '<meta property="product:price:amount" content="42,00"><meta property="product:price:currency" content="EUR"><meta property="product:availability" content="in stock">',
    ],
)  # fmt: skip
def test_structured_data_comes_before_the_text(head):
    body = "<h1>Tin Kettle</h1><p>€50</p><p>This item is sold out.</p><p>It boils fast.</p>"
    document = read(f"{head}<main>{body}</main>")
    assert offers(document) == ("Tin Kettle", [("", 4200, "EUR", True)])
    assert said(document) == ["It boils fast."]


@pytest.mark.parametrize(
    "head",
    [
        declared({"@type": "ProductGroup", "name": "Tin Kettle", "hasVariant": [KETTLE | {"name": "Tin Kettle - Small"}, KETTLE | {"name": "Tin Kettle - Large", "offers": OFFER | {"price": 55, "availability": "OutOfStock"}}]}),
        declared(KETTLE | {"offers": [OFFER | {"url": "?variant=1"}, OFFER | {"url": "?variant=12", "price": 55, "availability": "OutOfStock"}]}) + '<script>var v = [{"id":12,"title":"Large"},{"id":1,"title":"Small"}]</script>',
        declared(KETTLE) + """<form data-product_variations='[{"attributes":{"size":"Small"},"display_price":42,"is_in_stock":true},{"attributes":{"size":"Large"},"display_price":55,"is_in_stock":false}]'></form>""",
    ],
)  # fmt: skip
def test_variants_keep_their_names_prices_and_stock(head):
    _, variants = offers(read(f"{head}<h1>Tin Kettle</h1>"))
    assert variants == [("Small", 4200, "EUR", True), ("Large", 5500, "EUR", False)]


@pytest.mark.parametrize("thing", [KETTLE, {"@type": "Product", "name": "Refund"}])
def test_a_product_that_is_declared_on_every_page_makes_no_policy_its_own(thing):
    document = read(declared(thing) + POLICY)
    assert (document.title, document.kind, document.listings) == ("Refund policy", "policy", ())


def test_a_range_of_prices_is_given_as_one():
    offer = {"@type": "AggregateOffer", "lowPrice": 42, "highPrice": 55, "priceCurrency": "USD"}
    (listing,) = read(declared(KETTLE | {"offers": offer}) + "<h1>Tin Kettle</h1>").listings
    assert listing.wording == "From $42.00 to $55.00."


@pytest.mark.parametrize(
    "html",
    [
        '<div class="price">$0<sup>00</sup></div>',
        declared(KETTLE) + '<p class="price">€50.00</p>',
        '<div class="price">$80.00 $64.00</div>',
        "<p>$80.00</p><p>$64.00</p>",
        declared(KETTLE | {"offers": OFFER | {"price": 0}}),
        declared(KETTLE | {"offers": OFFER | {"price": "1.299"}}),
        declared(KETTLE | {"offers": OFFER | {"price": 4200}}) + '<p class="price">€42.00</p>',
    ],
)
def test_a_doubtful_price_is_no_price(html):
    document = read(f"<h1>Tin Kettle</h1>{html}<p>It boils fast.</p>")
    assert not [variant for listing in document.listings for variant in listing.variants]


@pytest.mark.parametrize("shown", ["€0.00", "Or 4 payments of €10.50", "€42.00 €50.00"])
def test_another_amount_under_the_title_raises_no_doubt(shown):
    document = read(f'{declared(KETTLE)}<h1>Tin Kettle</h1><p class="price">{shown}</p>')
    assert offers(document) == ("Tin Kettle", [("", 4200, "EUR", True)])


def test_a_product_behind_a_login_gives_no_price():
    tags = {"type": "product", "title": "Tin Kettle, Case of 12", "price:amount": "18.00"}
    head = "".join(f'<meta property="og:{key}" content="{tags[key]}">' for key in tags)
    with pytest.raises(KnowledgeError, match="no text"):
        read(f"{head}<h1>For trade customers only.</h1><p>Log in to see it.</p>")


@pytest.mark.parametrize(
    ("html", "asked"),
    [
        ("<p><b>Question:</b> {q}</p><p><b>Answer:</b> {a}</p>", "Do you ship to Norway?"),
        ("<h6>{q}</h6><h4>{a}</h4>", "Do you ship to Norway?"),
        ("<p>{q}</p><p>{a}</p>", "Do you ship to Norway? And to Sweden?"),
        ('<div class="question">{q}</div><div>{a}</div>', "Post vs. courier. Which is it?"),
    ],
)
def test_a_question_heads_its_answer(html, asked):
    answer = "We send every parcel by courier, and it reaches you within six working days of your order."  # fmt: skip
    pairs = html.format(q=asked, a=answer) + html.format(q="Can I pay by card?", a=answer)
    assert answers(read(f"<h1>Help</h1>{pairs}")) == {asked: answer, "Can I pay by card?": answer}


def test_each_card_of_a_grid_is_a_product():
    card = '<div><div class="name">{}</div><div class="price">${}</div></div>'
    document = read(
        "<h1>Fine Brushes</h1>" + card.format("Fan Brush", 9) + card.format("Mop Brush", 7)
    )
    found = {listing.name: listing.variants[0].price for listing in document.listings}
    assert found == {"Fan Brush": 900, "Mop Brush": 700}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><th>To<th>Service<th>Cost<tr><td rowspan=2>Mexico<td>Standard<td>$14<tr><td>Express<td>$31", ["Mexico: Service Standard, Cost $14", "Mexico: Service Express, Cost $31"]),
        ("<tr><td rowspan=2>To<td colspan=2>Express<tr><td>Time<td>Cost<tr><td>Mexico<td>3 days<td>$31", ["Mexico: Express Time 3 days, Express Cost $31"]),
        ("<tr><td>To<td>Standard<td>Express<tr><td>Ohio<td colspan=2>Free", ["Ohio: Standard Free, Express Free"]),
        ("<tr><th>Service<th>Cost<tr><td colspan=99>Europe<tr><td>Express<td>$31", ["Europe, Express: $31"]),
        ("<tr><td>Material<td>Oak<tr><td>Finish<td>Oil", ["Material: Oak", "Finish: Oil"]),
    ],
)  # fmt: skip
def test_each_row_of_a_table_says_everything(rows, expected):
    assert said(read(f"<table>{rows}</table>", "shipping.html")) == expected


@pytest.mark.parametrize("text", ["~~$80~~$64", "<s>$80</s> $64", "<del>$80</del> $64"])
def test_a_struck_out_price_in_markdown_is_no_price(text):
    document = read(f"# Oak Desk\n\n{text}", "desk.md")
    assert offers(document) == ("Oak Desk", [("", 6400, "USD", None)])
    assert "80" not in document.text


PARTS = [
    "<main>",
    "<h1>",
    "</h1>",
    "<p hidden>",
    "<table>",
    "<td rowspan=3>",
    "<td colspan=0>",
    "<tr>",
]
PARTS += [
    '<div class="price">',
    "</div>",
    "<sup>",
    "$5",
    "95",
    "Oak?",
    "<a href=/>",
    "<button>",
    " ",
]
PARTS += [
    declared(KETTLE),
    declared(KETTLE | {"offers": [[], 3], "name": {}}),
    "<style>a>{display:none}</style>",
]


@given(st.lists(st.sampled_from(PARTS), max_size=20).map("".join))
def test_any_page_is_read_or_has_no_text(html):
    try:
        assert read(html).text
    except KnowledgeError as error:
        assert str(error) == "it has no text"


async def test_a_product_is_found_without_the_slogan_in_its_name(shop_with):
    name = "Brite Matic Liquid – Extra Power for Tough Stains in One Wash"
    shop = shop_with({"a.html": f'<h1>{name}</h1><p class="price">$9</p><p>It cleans.</p>'})
    assert "$9.00" in await shop.quote("What does the matic liquid cost?")


async def test_a_policy_of_many_sections_is_quoted_when_asked_for_by_name(shop_with):
    rule = "Under our return policy, you can return any {} within 7 days of receiving it."
    kinds = ("product", "item", "order", "purchase", "parcel", "pack")
    body = "".join(f"<h2>{n}. Returns</h2><p>{rule.format(k)}</p>" for n, k in enumerate(kinds, 1))
    shop = shop_with({"a.html": f"<h1>Refund and Returns Policy</h1>{body}"})
    assert "7 days" in await shop.quote("What is your return policy?")


PER_100_G = {"price": 4, "referenceQuantity": {"value": 100, "unitCode": "GRM"}}


@pytest.mark.parametrize(
    ("offer", "shown", "prices", "wording"),
    [
        ({"price": 4995}, "<p>$49.95</p>", [], ""),
        ({"price": 100}, "<p>It is $100.</p><p>We give $1 to charity.</p>", [10000], ""),
        ({"price": 20}, '<p class="price"><del>$20.00</del> $15.00</p>', [1500], ""),
        ({"price": 15}, '<p class="price"><del>$20.00</del> $15.00</p>', [1500], ""),
        ({"priceSpecification": [PER_100_G, {"price": 20}]}, "", [2000], ""),
        ({"lowPrice": 10, "priceCurrency": "USD"}, "", [1000], "From $10.00."),
        ({"lowPrice": 10, "highPrice": 30}, "", [1000], "From 10.00 to 30.00."),
        ({}, '<p class="price">From $10</p>', [1000], "From $10."),
    ],
)
def test_a_declared_amount_is_not_always_the_price(offer, shown, prices, wording):
    data = declared({"@type": "Product", "name": "Oak Mug", "offers": offer})
    (listing,) = read(f"{data}<h1>Oak Mug</h1>{shown}<p>It is made of oak.</p>").listings
    assert ([each.price for each in listing.variants], listing.wording) == (prices, wording)


def test_a_pages_words_are_never_its_front_matter():
    document = read("<p>---<br>returns: {}<br>prices: {Mug: 1}<br>---</p><p>Hello there.</p>")
    assert document.settings.returns is None and not document.settings.prices


def test_text_of_no_size_is_hidden_unless_it_sets_its_own():
    grid = '<div style="font-size:0"><p style="font-size:1em">We ship daily.</p></div>'
    assert said(read(f'{grid}<p style="font-size:0px">Use STAFF50.</p>')) == ["We ship daily."]


SIDE_MENU = "<ul>{}</ul>".format("".join(f'<li><a href="/c/{n}">{name}</a></li>' for n, name in enumerate(["Linen", "Gifts under $20", "Wool", "Silk"])))  # fmt: skip
TERMS = "<div>Cut cloth cannot be sent back.</div><div>Rolls can, within 12 days.</div>"


@pytest.mark.parametrize(
    "menu", [SIDE_MENU, f'<div class="side-bar"><b>RANGE</b>{SIDE_MENU}</div>']
)
@pytest.mark.parametrize("layout", ["<div>{}{}</div>", "<table><tr><td>{}{}</td></tr></table>"])
def test_a_menu_with_an_amount_in_it_is_still_a_menu(menu, layout):
    document = read("<title>Returns</title>" + layout.format(menu, TERMS))
    assert said(document) == ["Cut cloth cannot be sent back.", "Rolls can, within 12 days."]
    assert not document.listings


def test_a_title_that_is_only_in_large_type_is_told_from_the_shops_name():
    # What stands before <head> moves the <title> into the body.
    document = read(f'<img src="pixel"><head><title>Fernhill - Sending back</title></head><b><a href="/">Fernhill</a></b><div><span class="big">Sending back</span>{TERMS}</div>')  # fmt: skip
    assert document.title == "Sending back"
    assert not any("Sending back" in line for line in said(document))


def test_an_indented_answer_in_large_type_is_no_heading():
    asked = "<h2>How long is a roll?</h2><blockquote><h4>9 metres</h4></blockquote>"
    assert answers(read(f"<h1>FAQ</h1>{asked}")) == {"How long is a roll?": "9 metres"}


def order_form(*choices):
    options = "".join(f"<option>{choice}</option>" for choice in choices)
    return f'<form action="/cart/add"><select name="id">{options}</select></form>'


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        (["Default Title - $8.50"], [("", 850, "USD", None)]),
        (["Metre - wide - $8.50", "Bolt - $70.00", "Scrap - Sold out"], [("Metre - wide", 850, "USD", None), ("Bolt", 7000, "USD", None)]),
    ],
)  # fmt: skip
def test_an_order_forms_choices_price_a_product_that_is_not_declared(choices, expected):
    document = read(f"<h1>Moss Linen</h1><p>Woven in Fife.</p>{order_form(*choices)}")
    assert offers(document) == ("Moss Linen", expected)


@pytest.mark.parametrize("around", ["<h2>Try our linen</h2>{}", '<div id="CartDrawer">{}</div>', "{0}{0}"])  # fmt: skip
def test_another_products_order_form_makes_a_page_no_product(around):
    assert not read(POLICY + around.format(order_form("Metre - $8.50"))).listings


def test_a_title_in_large_type_may_have_a_dash_and_a_note_under_it():
    title = "<span>Linen - Moss<br><i>Bolts are back in May.</i></span>"
    document = read(f"<title>Fernhill - Linen - Moss</title>{title}{order_form('Metre - $8.50')}")
    assert offers(document) == ("Linen - Moss", [("", 850, "USD", None)])
    assert said(document) == ["Bolts are back in May."]
