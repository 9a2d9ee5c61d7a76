"""What a page's styles do to the meaning of its text: hide it, strike it out, raise it, or letter a list."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from citewell.formats.inline import LOWERED, RAISED, Look

Style = dict[str, str]

_DECLARATION = re.compile(
    r"(?<![\w-])(display|visibility|font-size|font-family|font-weight|vertical-align|text-decoration|list-style)"
    r"(?:-line|-type)?\s*:\s*([^;!]*)(!)?",
    re.IGNORECASE,
)
_MATTERS = re.compile(
    r"display|visibility|line-through|vertical-align\s*:\s*su|list-style|bold|Symbol|dings", re.IGNORECASE
)
_PIECE = re.compile(r"([^{}]*)([{}])")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|@(?:import|charset)[^;]*;", re.DOTALL)
_MAX_SELECTORS = 1000
_TAGS: dict[str | None, Style] = {
    **dict.fromkeys(("s", "strike", "del"), {"text-decoration": "line-through"}),  # noqa: RUF024
    **dict.fromkeys(("b", "strong", "th"), {"font-weight": "bold"}),  # noqa: RUF024
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
}
_FOLDED = re.compile(r"tab-?pane|collapse|accordion")
_ZERO = re.compile(r"0*\.?0+(px|pt|em|rem|%)?")


class Styles:
    """Rules under a condition, such as a screen's width, are not applied, unless they show what another rule hides."""

    def __init__(self, page: LexborHTMLParser, linked: str) -> None:
        self.hides = True
        self._by_node: dict[int, Style] = {}
        own = (node.text() for node in page.css("style") if "print" not in (node.attributes.get("media") or ""))
        rules = sorted(_rules("\n".join([linked, *own])), key=lambda rule: rule[0])
        for _, selector, style in rules if len(rules) <= _MAX_SELECTORS else ():
            try:
                nodes = page.css(selector)
            except SelectolaxError:
                continue
            for node in nodes:
                self._by_node[node.mem_id] = self._by_node.get(node.mem_id, {}) | style

    def of(self, node: LexborNode) -> Style:
        options = node.attributes
        style = _TAGS.get(node.tag, {})
        if not options and not self._by_node:
            return style
        if "hidden" in options and options["hidden"] != "until-found":
            style = style | {"display": "none"}
        if face := options.get("face"):
            style = style | {"font-family": face}
        style = style | self._by_node.get(node.mem_id, {}) | _declared(options.get("style") or "")
        # A reader opens tabs and folded sections.
        is_folded = options.get("role") == "tabpanel" or _FOLDED.search(options.get("class") or "")
        if is_folded or not self.hides:
            return {key: value for key, value in style.items() if key not in ("display", "visibility")}
        return style


def is_removed(style: Style) -> bool:
    return style.get("display") == "none"


def look_of(style: Style, under: Look) -> Look:
    if not style:
        return under
    sizes = [bool(_ZERO.fullmatch(style["font-size"]))] if "font-size" in style else []
    unseen = sizes + ([style["visibility"] in ("hidden", "collapse")] if "visibility" in style else [])
    weight = style.get("font-weight")
    return under._replace(
        hidden=any(unseen) if unseen else under.hidden,
        struck=under.struck or "line-through" in style.get("text-decoration", ""),
        shift={"super": RAISED, "sub": LOWERED}.get(style.get("vertical-align", ""), under.shift),
        font=style.get("font-family", under.font).partition(",")[0],
        bold=weight in ("bold", "bolder", "600", "700", "800", "900") if weight else under.bold,
    )


def _declared(source: str) -> Style:
    return {name.lower(): value.strip().lower() for name, value, _ in _DECLARATION.findall(source)}


def _rules(source: str) -> Iterator[tuple[tuple[int, ...], str, Style]]:
    """Each selector of the rules that matter, with its weight in the cascade."""
    above: list[str] = []
    for text, brace in _PIECE.findall(_COMMENT.sub("", source) + "}"):
        if brace == "{":
            above.append(text.strip())
            continue
        selectors = above.pop() if above else "@"
        if selectors.startswith("@") or not _MATTERS.search(text):
            continue
        style = _declared(text)
        if any(not re.fullmatch(r"@media (only )?(screen|all)|@layer.*", each) for each in above):
            style = {"display": "block"} if style.get("display", "none") != "none" and "min-width" in above[0] else {}
        for selector in selectors.split(",") if style else ():
            weight = (
                "important" in text,
                selector.count("#"),
                len(re.findall(r"[.\[:]", selector)),
                len(selector.split()),
            )
            yield weight, selector, style
