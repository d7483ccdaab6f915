"""The English and Spanish with which customers pick items, without accents or apostrophes."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _numbered(*rows: str) -> dict[str, int]:
    return {word: n for n, row in enumerate(rows, 1) for word in row.split()}


NUMBERS = _numbered(
    "one a an single un una uno",
    "two dos",
    "three tres",
    "four cuatro",
    "five cinco",
    "six seis",
    "seven siete",
    "eight ocho",
    "nine nueve",
    "ten diez",
)
ORDINALS = _numbered(
    "first 1st primero primera primer",
    "second 2nd segundo segunda",
    "third 3rd tercero tercera tercer",
    "fourth 4th cuarto cuarta",
    "fifth 5th quinto quinta",
)
LAST = _set("last ultimo ultima")
CHEAP = _set("cheap cheaper cheapest barato barata")
DEAR = _set("expensive pricier priciest dearer caro cara")
BOTH = _set("both ambos ambas")
ALL = _set("all every todos todas") | BOTH
DETERMINERS = _set("the my this that these those el la los las mi mis este esta ese esa")
ANOTHER = _set("other another otro otra")
AND = _set("and y e plus & + also tambien")
PAUSES = _set(", ; . ! ? \n")
FILLER = DETERMINERS | _set(
    "a an i it of for with in on to is no not or yes de del con en para por un una and y "
    "just only please pls thanks solo favor one ones item items x them ellos ellas"
)

# After these come things that are kept; after the next, things that go back.
KEEPING = _set("except excepto salvo menos excluding besides minus keep keeping quedo quedarme")
RETURNING = _set("return returning refund send back devolver devuelvo reembolso but pero only just")
NEGATIONS = _set("not dont cant cannot wont no never")
FINE = _set("fine ok okay good great perfect lovely bien")

# Ordinary words that are one slip of the finger from something that shops sell.
NEVER_A_TYPO = _set(
    "back both come came order other please short that them there these thing things want what "
    "when where whole with would rest best last same some sent money para pero como quiero"
)

SPANISH_OPTIONS = {
    spanish: english
    for english, row in {
        "blue": "azul azules",
        "red": "rojo roja rojos rojas",
        "green": "verde verdes",
        "black": "negro negra negros negras",
        "white": "blanco blanca blancos blancas",
        "yellow": "amarillo amarilla",
        "pink": "rosa",
        "large": "grande grandes",
        "medium": "mediano mediana",
        "small": "pequeno pequena",
    }.items()
    for spanish in row.split()
}
