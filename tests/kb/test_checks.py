import pytest

DESK = "# Oak Desk\n\n- Small: $240\n- Large: $300"


def policy(rules, text):
    return {"returns-policy.md": f"---\nreturns: {{{rules}}}\n---\n{text}"}


SOUND = {"desk.md": DESK} | policy("window_days: 30", "Return it within 30 days of your order.")


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({"list.csv": "Name,Size,Price\nOak Desk,Large,310"}, "list.csv", "$310.00, but desk.md"),
        ({"faq.md": "The Oak Desk costs $199."}, "faq.md", "$199.00, but desk.md says $240.00"),
        ({"returns-policy.md": "Return it soon."}, "returns-policy.md", "no `returns` rules"),
        (
            policy("window_days: 30", "Returns are accepted for two weeks."),
            "returns-policy.md",
            "14 days, but `window_days` is 30",
        ),
        (
            policy("window_days: 30", "Return it within 30 days of delivery."),
            "returns-policy.md",
            "from the delivery, but `window_from` is order",
        ),
        (
            policy("window_days: 30", "Earrings are final sale."),
            "returns-policy.md",
            "`final_sale` lists none",
        ),
        ({"sale.md": "Oak Desk sale, through July 4!"}, "sale.md", "without `valid_until`"),
        ({"a.md": "---\nvalid_until: 2020-01-01\n---\nOak Desk: $5"}, "a.md", "expired on 2020"),
        ({"a.md": "---\nprices: {Elm Bed: 5}\npercent_off: 5\n---\nAll items!"}, "a.md", "Elm Bed"),
        ({"a.md": "See [LINK TO TERMS]."}, "a.md", "be quoted: [LINK TO TERMS]."),
        ({"a.md": "[Your Company] is new."}, "a.md", "be quoted: [Your Company]."),
        ({"a.md": "Write to \\<shop email>."}, "a.md", "be quoted: <shop email>."),
        ({"a.md": "Ask {{ shop }}.", "b.md": "At {{ shop }}."}, "a.md", "and 1 more have unfilled"),
        (
            policy("window_days: 30, send_back: 'Post it to [ADDRESS]'", "Return it in 30 days."),
            "returns-policy.md",
            "`send_back` gives customers unfilled template text: [ADDRESS]",
        ),
        ({"a.pdf": "junk"}, "a.pdf", "cannot be read"),
    ],
)
async def test_what_would_mislead_is_reported(shop_with, files, path, message):
    (finding,) = (await shop_with(SOUND | files).library()).check()
    assert finding.path == path and message in finding.message


@pytest.mark.parametrize(
    "files",
    [
        {"a.md": "[FAST CHARGING] It films [720p].\n\n[Product name]: Cam\n\n[ADD TO CART]"},
        {"a.md": "See [our address](https://a.example), or write “Return [your name]”."},
        {"faq.md": "The Oak Desk starts at $240. Shipping the Oak Desk costs $30."},
        {"sale.md": "---\nvalid_until: 2030-07-04\n---\nThe Oak Desk is $120 until 4 July."},
        policy("window_days: 30", "Return it within thirty days. Refunds take 5 days."),
    ],
)
async def test_what_agrees_is_not_reported(shop_with, files):
    assert (await shop_with(SOUND | files).library()).check() == []


async def test_a_finding_keeps_its_key_through_other_changes(shop_with):
    shop = shop_with(SOUND | {"faq.md": "The Oak Desk costs $199."})
    (before,) = (await shop.library()).check()
    shop.write("faq.md", "We like oak.\n\nThe Oak Desk costs $199.")
    assert [finding.key for finding in (await shop.library()).check()] == [before.key]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"june.md": "# June\n\nTake 20% off the Oak Desk until June 30."}, "`valid_until`"),
        ({"faq.md": "Any deals? Desks are half price through 4 July."}, "`valid_until`"),
        ({"blog.md": "We love the Oak Desk, a steal at $180."}, "$180.00"),
        (policy("window_days: 30", "You have forty-five days to return it."), "45 days"),
        (policy("window_days: 30", "We will take back anything within 60 days."), "60 days"),
        (policy("window_days: 30", "Return it in 14 days and we refund in 30 days."), "14 days"),
    ],
)
async def test_a_fault_is_reported_however_it_is_worded(shop_with, files, message):
    (finding,) = (await shop_with(SOUND | files).library()).check()
    assert message in finding.message


@pytest.mark.parametrize(
    "files",
    [
        {"faq.md": "We assemble the Oak Desk for $25. A spare key for the Oak Desk is $5."},
        {"sale.md": "# Student sale\n\nStudents get 10% off. Write to us Monday to Friday."},
        {"news.md": "---\nvalid_until: 2026-07-04\n---\nThe Oak Desk is half price: $120."},
    ],
)
async def test_other_amounts_and_days_raise_no_false_alarm(shop_with, files):
    assert (await shop_with(SOUND | files).library()).check() == []
