"""What a page's styles do to the meaning of its text: hide it, strike it out, raise it, or letter a list."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2.color3 import parse_color

from citewell.formats.inline import LOWERED, RAISED, WHITE, Colour, Look

Style = dict[str, str]

_PROPERTY = re.compile(
    r"display|visibility|font-(size|family|weight)|vertical-align|text-decoration(-line)?|list-style(-type)?"
    r"|color|background(-color|-image)?|text-shadow|position"
)
_SHORTHAND = re.compile(r"-line$|-type$|(?<=background)-color")
_MATTERS = re.compile(r"display|visibility|font|vertical|text-[ds]|list-style|color|background|position", re.IGNORECASE)
_COLOURS = ("color", "background", "background-image", "text-shadow", "position")
_CHANGES_MEANING = re.compile(r"display|visibility|line-through|'su[bp]|list-style|bold|symbol|dings")
_OLD_COLOURS = (("color", "color"), ("color", "text"), ("background", "bgcolor"), ("background-image", "background"))
_MAX_SELECTORS = 1000
_TAGS: dict[str | None, Style] = {
    **dict.fromkeys(("s", "strike", "del"), {"text-decoration": "line-through"}),  # noqa: RUF024
    **dict.fromkeys(("b", "strong", "th"), {"font-weight": "bold"}),  # noqa: RUF024
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
    # These have colours of their own.
    **dict.fromkeys(("a", "button", "select", "textarea", "mark"), {"color": "initial"}),  # noqa: RUF024
}
_FOLDED = re.compile(r"tab-?pane|collapse|accordion")
_ZERO = re.compile(r"0*\.?0+(px|pt|em|rem|%)?")


class Styles:
    """Rules under a condition, such as a screen's width, are not applied, unless they show what another rule hides."""

    def __init__(self, page: LexborHTMLParser, linked: str) -> None:
        self.hides = True
        self._by_node: dict[int, Style] = {}
        own = (node.text() for node in page.css("style") if "print" not in (node.attributes.get("media") or ""))
        rules = sorted(_rules(tinycss2.parse_stylesheet("\n".join([linked, *own]))), key=lambda rule: rule[0])
        # With a style sheet that is not at hand, or is too long to apply, white text may have anything behind it.
        self._has_colours = len(rules) <= _MAX_SELECTORS and bool(
            linked or not page.css_first("link[rel~=stylesheet i], script[src]")
        )
        if not self._has_colours:
            rules = [(weight, selector, plain) for weight, selector, style in rules if (plain := _uncoloured(style))]
            rules = [rule for rule in rules if _CHANGES_MEANING.search(str(rule[2]))]
        for _, selector, style in rules if len(rules) <= _MAX_SELECTORS else ():
            try:
                nodes = page.css(selector)
            except SelectolaxError:
                continue
            for node in nodes:
                self._by_node[node.mem_id] = self._by_node.get(node.mem_id, {}) | style

    def look_of_page(self, body: LexborNode) -> Look:
        look = Look(paper=WHITE if self._has_colours else None)
        for node in filter(None, (body.parent, body)):
            look = coloured(self.of(node), look)
        return look

    def of(self, node: LexborNode) -> Style:
        options = node.attributes
        style = _TAGS.get(node.tag, {})
        if not options and not self._by_node:
            return style
        if "hidden" in options and options["hidden"] != "until-found":
            style = style | {"display": "none"}
        if face := options.get("face"):
            style = style | {"font-family": face}
        style = style | {name: value.lower() for name, own in _OLD_COLOURS if (value := options.get(own))}
        style = style | self._by_node.get(node.mem_id, {}) | _declared(options.get("style") or "")
        style = style if self._has_colours and self.hides else _uncoloured(style)
        # A reader opens tabs and folded sections.
        is_folded = options.get("role") == "tabpanel" or _FOLDED.search(options.get("class") or "")
        if is_folded or not self.hides:
            return {key: value for key, value in style.items() if key not in ("display", "visibility")}
        return style


def _uncoloured(style: Style) -> Style:
    return {name: value for name, value in style.items() if name not in _COLOURS}


def is_removed(style: Style) -> bool:
    return style.get("display") == "none"


def look_of(style: Style, under: Look) -> Look:
    if not style:
        return under
    sizes = [bool(_ZERO.fullmatch(style["font-size"]))] if "font-size" in style else []
    unseen = sizes + ([style["visibility"] in ("hidden", "collapse")] if "visibility" in style else [])
    weight = style.get("font-weight")
    return coloured(style, under)._replace(
        hidden=any(unseen) if unseen else under.hidden,
        struck=under.struck or "line-through" in style.get("text-decoration", ""),
        shift={"super": RAISED, "sub": LOWERED}.get(style.get("vertical-align", ""), under.shift),
        font=style.get("font-family", under.font).partition(",")[0],
        bold=weight in ("bold", "bolder", "600", "700", "800", "900") if weight else under.bold,
    )


@lru_cache(maxsize=256)
def _colour(value: str) -> tuple[Colour, float] | None:
    """With its opacity. None for what is no plain colour, such as a picture or a variable."""
    found = parse_color(f"#{value}" if re.fullmatch(r"[\da-f]{6}", value) else value)
    if not isinstance(found, tuple):
        return None
    return (round(255 * found[0]), round(255 * found[1]), round(255 * found[2])), found[3]


def coloured(style: Style, under: Look) -> Look:
    paper, ink = under.paper, under.ink
    if style.get("position") in ("absolute", "fixed", "sticky"):
        # It may lie over anything.
        paper = None
    if (behind := style.get("background", "none")) != "none":
        found = _colour(behind)
        paper = paper if found and not found[1] else found[0] if found and found[1] == 1 else None
    if style.get("background-image", "none") != "none" or style.get("text-shadow", "none") != "none":
        paper = None
    if style.get("color", "inherit") != "inherit":
        found = _colour(style["color"])
        ink = found and (found[0] if found[1] else paper)
    return under._replace(ink=ink, paper=paper)


@lru_cache(maxsize=1024)
def _declared(source: str) -> Style:
    return _style(tinycss2.parse_blocks_contents(source))[0] if _MATTERS.search(source) else {}


def _style(content: list[Any]) -> tuple[Style, bool]:
    """And whether any of it is marked important."""
    own = [one for one in content if one.type == "declaration" and _PROPERTY.fullmatch(one.lower_name)]
    style = {_SHORTHAND.sub("", one.lower_name): tinycss2.serialize(one.value).strip().lower() for one in own}
    return style, any(one.important for one in own)


def _rules(content: list[Any], conditions: tuple[str, ...] = ()) -> Iterator[tuple[tuple[int, ...], str, Style]]:
    """Each selector of the rules that matter, with its weight in the cascade."""
    for rule in content:
        if rule.type == "at-rule" and rule.content and rule.lower_at_keyword in ("media", "supports", "layer"):
            condition = f"@{rule.lower_at_keyword} {tinycss2.serialize(rule.prelude).strip().lower()}"
            is_met = re.fullmatch(r"@media (only )?(screen|all)|@layer.*", condition)
            yield from _rules(tinycss2.parse_rule_list(rule.content), conditions + (condition,) * (not is_met))
        elif rule.type == "qualified-rule":
            style, is_important = _style(tinycss2.parse_blocks_contents(rule.content))
            if conditions:
                shows = style.get("display", "none") != "none" and "min-width" in conditions[0]
                style = {"display": "block"} if shows else {}
            for is_comma, tokens in groupby(rule.prelude, lambda token: token == ",") if style else ():
                if not is_comma:
                    selector = tinycss2.serialize(tokens).strip()
                    classes = len(re.findall(r"[.\[:]", selector))
                    yield (is_important, selector.count("#"), classes, len(selector.split())), selector, style
