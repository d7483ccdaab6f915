"""Removes what a visitor cannot see. An answer that opens on a click stays."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from kb.reading.nodes import HEADINGS, ancestors, names_of, remove, sibling, text_of

# What the usual themes and frameworks hide, for a page that was saved without its style sheets.
_USUAL = """
[hidden], .hidden:not([class*=':']), .hide, .is-hidden, .d-none:not([class*='d-md-']):not(
[class*='d-lg-']):not([class*='d-sm-']), .visually-hidden, .visuallyhidden, .sr-only,
.screen-reader-text { display: none }
[data-w-id], [data-aos] { will-change: opacity }
s, del, strike, .line-through, .text-decoration-line-through { text-decoration: line-through }
"""
_OPENS = re.compile(r"accordion|collaps|toggle|\b(?:faq|answer|question|tabs?)\b")
_LOADING = re.compile(r"loaded|\bready|initiali[sz]ed|-invisible|animat|reveal|\.wow\b|no-js")
_GRADUAL = ("opacity", "height", "max-height")
# They hide nothing, but decide whether a gradual effect does. Each may come from another rule.
_QUALIFIERS = ("moves", "clips")
_MOVING = re.compile(r"(?:-\w+-)?(?:transition|animation|transform|will-change)")
_ZERO = re.compile(r"0(?:\.0+)?[a-z%]*")
_POINTERS = ("aria-controls", "data-target", "data-bs-target", "href")
_CONTROLS = "button, summary, dt, label, [aria-expanded], [role=button], [onclick]"
_SHOWN = {"active", "is-active", "current", "selected", "open", "show"}
_PANEL_PARTS = ", ".join((*HEADINGS, _CONTROLS, "table"))
_TAB = re.compile(r"\btabs? (?:pane|panel|content)\b")


@dataclass(frozen=True, slots=True)
class StyleRule:
    selector: str
    effect: str
    """The property that can take an element out of sight."""
    hides: bool
    weight: tuple[int, ...]
    classes: frozenset[str]
    """The page must have these for the rule to match, which spares most rules a search."""


def remove_unseen(page: LexborHTMLParser, style_sheets: Sequence[str] = ()) -> None:
    """Struck-out text goes too: it is an old price or a rule that no longer holds."""
    for fallback in page.css("noscript"):
        # What a page shows in place of its scripts' work, unless that is only a request for them.
        if fallback.css_first("h2, h3, h4") and "javascript" not in fallback.text().lower():
            fallback.unwrap()
    remove(page.css("noscript, template"))
    sheets = (_USUAL, *style_sheets, *(each.text() for each in page.css("style")))
    present = {name for n in page.css("[class]") for name in (n.attrs.get("class") or "").split()}
    rules = [r for sheet in sheets for r in _rules(sheet) if r.classes <= present]
    unseen: dict[tuple[int, str], LexborNode] = {}
    for node, effect, hides in _cascade(page, [r for r in rules if r.effect not in _QUALIFIERS]):
        if effect == "font-size" and next(node.iter(), None):
            continue  # what is inside may set a size of its own
        if hides and effect not in _QUALIFIERS:
            unseen[node.mem_id, effect] = node
        else:
            unseen.pop((node.mem_id, effect), None)
    for key in _only_seeming(page, rules, unseen):
        del unseen[key]
    remove(page.css("script, style"))
    # Some themes hide the whole page until their scripts have run.
    frame = page.css_first("main") or _wrapper(page.body)
    spared = {each.mem_id for each in (frame, *ancestors(frame))} if frame else set()
    opened = {
        (node.attrs.get(name) or "").lstrip("#")
        for name in _POINTERS
        for node in page.css(f"[{name}]" if name != "href" else "[href^='#']")
    } - {""}
    remove(
        [
            node
            for (number, effect), node in unseen.items()
            if number not in spared and (effect == "struck" or not _is_collapsed(node, opened))
        ]
    )


def _wrapper(node: LexborNode | None) -> LexborNode | None:
    """The innermost element that holds nearly all of a page, its menu included."""
    least = 0.9 * len(text_of(node))
    while node is not None:
        inner = max(node.iter(), key=lambda each: len(each.text()), default=None)
        if inner is None or len(text_of(inner)) < least or len(inner.css("a[href]")) < 3:
            break
        node = inner
    return node


def _only_seeming(
    page: LexborHTMLParser, rules: list[StyleRule], unseen: dict[tuple[int, str], LexborNode]
) -> list[tuple[int, str]]:
    """What is set up to move fades in or slides open, and text flows out of a box of no size."""
    gradual = [key for key, node in unseen.items() if key[1] in _GRADUAL and text_of(node)]
    if not gradual:
        return []
    found = _cascade(page, [rule for rule in rules if rule.effect in _QUALIFIERS])
    has = {(node.mem_id, effect): holds for node, effect, holds in found}
    return [
        (number, effect)
        for number, effect in gradual
        if has.get((number, "moves")) or not (effect == "opacity" or has.get((number, "clips")))
    ]


def _cascade(
    page: LexborHTMLParser, rules: list[StyleRule]
) -> Iterator[tuple[LexborNode, str, bool]]:
    """What each rule does to each element, the weakest rule first."""
    ordered = sorted(rules, key=lambda rule: rule.weight)
    yield from _matches(page, (rule for rule in ordered if not rule.weight[0]))
    for node in page.css("[style]"):
        for effect, hides, _ in _inline_effects(node.attrs.get("style") or ""):
            yield node, effect, hides
    yield from _matches(page, (rule for rule in ordered if rule.weight[0]))


def _matches(
    page: LexborHTMLParser, rules: Iterable[StyleRule]
) -> Iterator[tuple[LexborNode, str, bool]]:
    for rule in rules:
        try:
            yield from ((node, rule.effect, rule.hides) for node in page.css(rule.selector))
        except SelectolaxError:  # browsers too pass over a selector that they do not know
            continue


@lru_cache(maxsize=256)
def _rules(sheet: str) -> tuple[StyleRule, ...]:
    rules = list(_parsed(tinycss2.parse_stylesheet(sheet, True, True), sometimes=False))
    # What another rule can bring back, as ".loaded .page" does ".page", fades in or slides open.
    shown = {mark for rule in rules if not rule.hides for mark in _gradual(rule)}
    return tuple(rule for rule in rules if not rule.hides or shown.isdisjoint(_gradual(rule)))


def _gradual(rule: StyleRule) -> list[tuple[str, str]]:
    """Its effect with each name of its subject, if that effect can be animated."""
    subject = re.split(r"[\s>+~]", rule.selector)[-1] if rule.effect in _GRADUAL else ""
    return [(rule.effect, name) for name in re.findall(r"[\w-]+", subject)]


def _parsed(rules: list[Any], *, sometimes: bool) -> Iterator[StyleRule]:
    """`sometimes`: the rules hold only on some screens, so what they hide is seen on others."""
    for rule in rules:
        if rule.type == "at-rule" and rule.content:
            condition = tinycss2.serialize(rule.prelude).strip().lower()
            if rule.lower_at_keyword in ("media", "layer", "supports") and condition != "print":
                inner = tinycss2.parse_rule_list(rule.content, True, True)
                yield from _parsed(inner, sometimes=sometimes or "(" in condition)
        elif rule.type == "qualified-rule":
            selectors = re.split(r",(?![^(]*\))", tinycss2.serialize(rule.prelude))
            for effect, hides, important in _effects(rule.content):
                yield from (
                    _rule(selector.strip(), effect, hides, important)
                    for selector in selectors
                    if effect == "moves"
                    or not (hides and (sometimes or _awaits_script(selector, effect)))
                )


def _awaits_script(selector: str, effect: str) -> bool:
    """What fades in, or shows once the page has loaded."""
    return bool(_LOADING.search(selector)) or (
        effect in ("visibility", "opacity") and ":not(" in selector
    )


def _rule(selector: str, effect: str, hides: bool, important: bool) -> StyleRule:
    counts = (len(re.findall(sign, selector)) for sign in ("#", r"[.\[:]", r"(?:^|[ >+~])[a-z]"))
    classes = re.findall(r"\.([\w-]+)(?![\w\\-])", re.sub(r"\(.*\)|\[.*\]", " ", selector))
    return StyleRule(selector, effect, hides, (important, *counts), frozenset(classes))


@lru_cache(maxsize=4096)
def _inline_effects(style: str) -> tuple[tuple[str, bool, bool], ...]:
    return tuple(_effects(style))


def _effects(declarations: Any) -> Iterator[tuple[str, bool, bool]]:
    parsed = tinycss2.parse_blocks_contents(declarations, True, True)
    block = [each for each in parsed if each.type == "declaration"]
    values = {each.lower_name: tinycss2.serialize(each.value).strip().lower() for each in block}
    # Padding gives a picture's frame its height.
    is_padded = any(
        name.startswith("padding") and not _ZERO.fullmatch(value) for name, value in values.items()
    )
    for each in block:
        name, value = each.lower_name, tinycss2.serialize(each.value).strip().lower()
        is_zero = bool(_ZERO.fullmatch(value))
        if name in ("display", "visibility"):
            yield name, value in ("none", "hidden"), each.important
        elif name in ("left", "top", "text-indent") and re.match(r"-\d{4}|-999", value):
            yield "off screen", True, each.important
        elif name in _GRADUAL:
            yield name, is_zero and (name == "opacity" or not is_padded), each.important
        elif name in ("overflow", "overflow-y"):
            yield "clips", value in ("hidden", "clip"), each.important
        elif _MOVING.match(name) and value != "none":
            yield "moves", True, each.important
        elif name == "font-size" and is_zero:
            yield name, True, each.important
        elif name.startswith("text-decoration") and "line-through" in value:
            yield "struck", True, each.important


def _is_collapsed(node: LexborNode, opened: set[str]) -> bool:
    is_tab = node.attrs.get("role") == "tabpanel" or _TAB.search(names_of(node))
    if is_tab or node.id in opened or node.attrs.get("hidden") == "until-found":
        return True
    if _takes_turns(node):
        return True
    before, after = sibling(node, "prev"), sibling(node, "next")
    # Where an answer can be seen, what is hidden beside it is something else.
    answered = after and text_of(after) and not (_opens(after) or after.tag in HEADINGS)
    return before is not None and _opens(before) and not answered


def _takes_turns(node: LexborNode) -> bool:
    """One of several panels, of which a script marks the one to show."""
    classes = {*(node.attrs.get("class") or "").split()}
    if not node.parent or not node.css_first(_PANEL_PARTS) or "hidden" in node.attrs:
        return False
    panels = (each for each in node.parent.iter() if each.is_element_node)
    others = ({*(each.attrs.get("class") or "").split()} for each in panels)
    if not any(classes and classes < other and other - classes <= _SHOWN for other in others):
        return False
    # Without a row of switches before them, nothing leads a visitor to the others.
    first = next((each for each in node.parent.iter() if each.is_element_node), node)
    rows = (first, *(sibling(each, "prev") for each in (node.parent, node.parent.parent) if each))
    return any(len(row.css(f"{_CONTROLS}, a, li")) > 1 for row in rows if row)


def _opens(node: LexborNode) -> bool:
    """A question, or something to click."""
    text = text_of(node)
    marked = "?" in text[-4:] or _OPENS.search(names_of(node)) or node.css_first(_CONTROLS)
    return bool(marked) and 0 < len(text) < 200 and not text.endswith(".")
