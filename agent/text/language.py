"""Which language a text is in."""

import re
from collections import Counter
from functools import cache, lru_cache

import numpy as np
from babel import Locale
from babel.languages import get_official_languages
from py3langid.langid import MODEL_FILE, LanguageIdentifier

_NOT_WORDS = re.compile(r"(?a:[!-~]*(?:[@\d]|://|www\.)[!-~]*)")
_NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]+\b ?)+")
_LONGEST_TEXT = 400
_FEWEST_LETTERS = 10
_SURE = 0.3
_LEAD = 3
"""How many times likelier than the language so far another must be."""


def detect_language(text: str, previous: str = "en") -> str:
    """An ISO 639-1 code. A text that does not tell, such as an order number, keeps `previous`.

    The first call blocks for half a second.
    """
    words = _NAME.sub("", _NOT_WORDS.sub(" ", text[:_LONGEST_TEXT])).lower()
    return _language_of(words, previous or "en")


@lru_cache(maxsize=256)  # the graph and the check ask about the same message
def _language_of(text: str, previous: str) -> str:
    # A word or two in plain letters may be a name. Accents and other scripts tell more.
    letters = "".join(filter(str.isalpha, text))
    if letters.isascii() and len(letters) < _FEWEST_LETTERS:
        return previous
    identifier, weights = _identifier()
    chances = {code: chance * weights[code] for code, chance in identifier.rank(text)}
    best = max(chances, key=chances.__getitem__)
    # English is always a rival, since typos make it look foreign.
    leads = all(chances[best] >= _LEAD * chances.get(code, 0) for code in {previous, "en"} - {best})
    return best if leads and chances[best] >= _SURE * sum(chances.values()) else previous


def language_name(code: str) -> str:
    return str(Locale("en").languages.get(code, code))


@cache
def _identifier() -> tuple[LanguageIdentifier, dict[str, float]]:
    """With a weight for each language, by the number of countries where it is official.

    Unweighted, a short Spanish message is often taken for Aragonese or Catalan.
    """
    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    countries = Counter(
        language.partition("_")[0]
        for country in Locale("en").territories
        for language in get_official_languages(str(country), de_facto=True)
    )
    weights = {code: countries[code] ** 0.75 for code in model.labels if countries[code]}
    model.set_languages(weights)
    # A new one, since this keeps the other languages' half of the table too.
    tables = np.ascontiguousarray(model.nb_ptc), model.nb_pc, model.nb_classes, model.tk_nextmove
    return LanguageIdentifier(
        *tables, model.tk_output, norm_probs=True, tk_row=model.tk_row
    ), weights
