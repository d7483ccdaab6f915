import pytest

from agent.text.language import detect_language


@pytest.mark.parametrize(
    ("text", "previous", "language"),
    [
        ("How much is the kettle?", "es", "en"),
        ("¿Cuánto cuesta?", "en", "es"),
        ("quiero un reembolso", "en", "es"),
        ("donde esta mi pedido", "en", "es"),
        ("hola, quiero devolver mi pedido", "en", "es"),
        ("Скільки коштує доставка?", "en", "uk"),  # not Russian
        ("هزینه ارسال چقدر است؟", "en", "fa"),
        ("Hur mycket kostar frakten?", "en", "sv"),
        ("Ile kosztuje wysyłka?", "en", "pl"),
        ("wher is my ordr plz", "en", "en"),
        ("i wnat a refnd for teh shampoo", "en", "en"),
        ("Combien coûte la bouilloire ?", "en", "fr"),
        ("Wie lange dauert der Versand?", "en", "de"),
        ("Vocês entregam em Lisboa?", "en", "pt"),
        ("送料はいくらですか", "en", "ja"),
        ("Сколько стоит доставка?", "en", "ru"),
        ("Do you have La Roche eau de toilette?", "en", "en"),
    ],
)
def test_the_language_is_recognised(text, previous, language):
    assert detect_language(text, previous) == language


@pytest.mark.parametrize("previous", ["en", "es"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "ok",
        "no",
        "AB-1001",
        "it.is.me@example.com",
        "Maria de la Cruz, 94107",
        "👍",
        "Stone Mug",
    ],
)
def test_a_text_that_does_not_tell_keeps_the_language(text, previous):
    assert detect_language(text, previous) == previous
