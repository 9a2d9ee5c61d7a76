"""The characters that symbol fonts draw in the place of letters: "m" in Symbol is "μ", and "ü" in Wingdings a tick."""

import re
from functools import lru_cache

OPEN_BOX, TICKED_BOX = "☐", "☒"

_PRIVATE_START = 0xF000
"""Office programs store a symbol font's characters either as themselves or this much higher."""


def _from(code: int, shown: str) -> dict[int, str]:
    return dict(enumerate(shown, code))


_SYMBOL = (
    _from(0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_")
    | _from(0x60, "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼")
    | _from(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑")
    | _from(0xF1, "⟩∫")
)
_WINGDINGS = (
    _from(0x28, "☎✆✉✉")
    | _from(0x43, "👍👎☜☞☝☟✋☺😐☹")
    | _from(0x6C, "●○■☐☐☐☐")
    | _from(0x78, "☒")
    | _from(0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿")
    | _from(0xA1, "○○○◉◉○▪☐")
    | _from(0xAB, "★")
    | _from(0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⇔⇕")
    | _from(0xFB, "✗✓☒☑")
)
_DINGBATS = {
    "wingdings2": _from(0x4F, "✗✓☒☑☒☒") | _from(0x98, "●○○○○◉◉") | {0x2A: "☐", 0x30: "☐", 0xA3: "☐"},
    "wingdings3": _from(0x21, "←→↑↓") | _from(0x66, "←→↑↓") | _from(0x70, "▲▼△▽◀▶"),
    "wingdings": _WINGDINGS,
    "webdings": _from(0x33, "◀▶▲▼") | {0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"},
    "marlett": {0x61: "✓", 0x62: "✓", 0x72: "✗"},
    "zapfdingbats": _from(0x33, "✓✓✗✗✗✗") | {0x48: "★"} | _from(0x6C, "●○■☐☐☐☐▲▼◆"),
}
_FONT = re.compile(rf"(?:^|\+)(?:itc)?(symbol(?=$|mt|ps|regular)|{'|'.join(_DINGBATS)})")


def box(ticked: bool) -> str:
    return TICKED_BOX if ticked else OPEN_BOX


def is_symbol_font(font: str) -> bool:
    return _family(font) is not None


def from_symbol_font(text: str, font: str) -> str:
    """Text in any other font is unchanged. An ornament that has no meaning of its own becomes a bullet."""
    if (family := _family(font)) is None:
        return text
    shown = _DINGBATS.get(family, _SYMBOL)

    def drawn(character: str) -> str:
        code = ord(character) - (_PRIVATE_START if "\uf020" <= character <= "\uf0ff" else 0)
        return chr(code) if code <= 0x20 or code > 0xFF else shown.get(code, "•")

    return "".join(map(drawn, text))


@lru_cache(maxsize=256)
def _family(font: str) -> str | None:
    found = _FONT.search(re.sub(r"[^a-z0-9+]", "", font.lower())) if font else None
    return found[1] if found else None
