"""Finding and hiding e-mail addresses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.proof.details import emails_in
from tools.text import only_email, without_contact_details, without_other_numbers

ADDRESSES = [
    "jo%sales@example.com",
    "o'brien+shop@mail.example.co.uk",
    "jose\u0301.luis@correo.es",
    "राम@डाटा.भारत",
    "j" * 70 + "@example.com",
    f"jo@{'a' * 70}.{'b' * 70}",
    "jo@" + "sub." * 12 + "com",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_every_reader_takes_the_whole_address(address):
    said = f"it is {address}."
    assert without_contact_details(said) == "it is [e-mail]."
    assert without_other_numbers(said) == "it is  ; ."
    assert emails_in(said) == {only_email(said)} == {address}


@pytest.mark.parametrize(
    "said",
    ["o’brien@x.ie", "r&d@x.com", '"jo lee"@x.com', "jo@x.com+al@y.com", "jo@x.com.al@y.com"],
)
def test_no_part_of_an_unusual_address_is_left(said):
    assert without_contact_details(f"to {said}, thanks") == "to [e-mail], thanks"


@given(st.text("ab1.!#$%&'*+-/=?^_`{|}~", max_size=80))
def test_any_legal_mailbox_is_hidden(rest):
    assert without_contact_details(f"(j{rest}@example.com)") == "([e-mail])"


@pytest.mark.parametrize("form", ["#1001/{}", "email={}", "*{}*", "`{}`", "'{}'", "‘{}’"])
def test_an_address_is_read_without_what_is_joined_to_it(form):
    assert emails_in(form.format("O’Brien@x.ie")) == {"o'brien@x.ie"}


def test_other_text_stays():
    said = "2 @ $4.50, ask @maya or jo@home"
    assert without_contact_details(f"{said} *jo@x.com*") == f"{said} *[e-mail]*"


@pytest.mark.parametrize("piece", ["a", "a@", "a.", "*", '"a', "a&"])
def test_a_long_run_that_is_no_address_is_read_to_its_end(piece):
    """A pattern that backtracks would need hours."""
    run = piece * 300_000
    assert without_contact_details(f"{run} jo@x.com") == f"{run} [e-mail]"
    assert emails_in(f"{run} jo@x.com") == {"jo@x.com"}
