"""Which language a customer writes in, from its script or its commonest words."""

import re
import unicodedata
from collections import Counter

# Words that shops' customers use and that are not also English, unless listed under "en" too.
_WORDS = {
    "en": "the is are was it its this that these my i i'm you your we do does did can could would "
    "will have has how what what's when where which why who much many for with and of to in on at "
    "not don't want need please thanks thank order refund return about there any get be if or from "
    "hello yes me a no an so arrived broken wrong shipping price back person good",
    "es": "el la los las un una es son está están esta este esto eso mi mis yo tu su sus de del al "
    "que qué cómo como cuánto cuanto cuánta cuándo cuando dónde donde cuál cual quién por para con "
    "sin y en se lo le me a no hay tiene tienen tienes tengo puedo puede pueden quiero quisiera "
    "necesito hola gracias favor pedido reembolso devolución devolucion devolver envío envio "
    "envíos cuesta precio sí muy pero más buenos buenas días tardes hablar persona llegó llego "
    "roto rota dinero cancelar ya hacen sirve cabello pelo correo número estado ayuda adiós "
    "muchas dañado equivocado gusta lleva alguien compra producto venden aceptan tarda",
    "fr": "le la les un une des du de est sont ce cette ces mon ma mes je j'ai vous votre nous il "
    "elle que qui quoi quel quelle quels quelles comment combien quand où pourquoi pour avec sans "
    "et en dans sur pas ne au aux bonjour merci commande livraison remboursement coûte prix veux "
    "voudrais peux puis oui c'est avez cheveux me a y se",
    "de": "der die das den dem ein eine einen ist sind mein meine ich sie ihr wir es wie viel was "
    "wann wo warum welche für mit ohne und nicht kann können möchte haben gibt bitte danke hallo "
    "bestellung versand kostet preis auch nach zu von auf lange in an so",
    "pt": "o os um uma é são está este esta isso meu minha eu você vocês de do da dos das que "
    "como quanto quando onde qual por para com sem e em na no não tem posso quero olá obrigado "
    "obrigada pedido reembolso entrega custa preço sim muito favor cabelo a me se cancelar",
    "it": "il lo la gli le un una è sono questo questa mio mia io di del della che come quanto "
    "quando dove quale perché per con senza e non posso vorrei voglio ciao grazie ordine rimborso "
    "spedizione costa prezzo avete buongiorno capelli in a mi",
    "nl": "de het een is zijn dit deze mijn ik jullie hoe hoeveel wat wanneer waar welke voor met "
    "zonder en niet kan wil hebben graag bedankt hallo bestelling verzending kost prijs van in",
}
_VOCABULARY = {language: frozenset(words.split()) for language, words in _WORDS.items()}
_LETTERS = {"es": "¿¡ñ", "de": "ß", "pt": "ãõ"}
_SCRIPTS = {
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "HANGUL": "ko",
    "CJK": "zh",
    "CYRILLIC": "ru",
    "ARABIC": "ar",
    "HEBREW": "he",
    "GREEK": "el",
    "THAI": "th",
    "DEVANAGARI": "hi",
}
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_ADDRESS_OR_NAME = re.compile(
    r"\S*(?:@|://)\S*|(?<=[a-z]) (?:(?:de|del|la|los|da|dos|di|van|von|der) )+(?=[A-Z])"
)
_OPENERS = {
    "hola": "es",
    "bonjour": "fr",
    "olá": "pt",
    "reembolso": "es",
    "devolución": "es",
    "devolver": "es",
    "pedido": "es",
    "cancelar": "es",
}


def detect_language(text: str, previous: str = "en") -> str:
    """An ISO 639-1 code. A text too short to tell, such as an order number, keeps `previous`."""
    previous = previous or "en"
    text = _ADDRESS_OR_NAME.sub(" ", text[:400]).lower().replace("’", "'")
    words = _WORD.findall(text)
    if not text.isascii() and (language := _by_script("".join(words))):
        return language
    if len(words) == 1:
        return _OPENERS.get(words[0], previous)
    scores = {
        language: len(vocabulary.intersection(words))
        + sum(letter in text for letter in _LETTERS.get(language, ""))
        for language, vocabulary in _VOCABULARY.items()
    }
    best = max(scores, key=lambda language: (scores[language], language == previous))
    # One foreign word proves little: "eau de parfum".
    return best if scores[best] >= 2 and scores[best] > scores.get(previous, 0) else previous


def language_name(code: str) -> str:
    from babel import Locale

    return str(Locale("en").languages.get(code, code))


def _by_script(letters: str) -> str | None:
    scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in letters)
    if scripts["LATIN"] > 2 * (len(letters) - scripts["LATIN"]):
        return None
    return next((code for script, code in _SCRIPTS.items() if scripts[script] >= 2), None)
