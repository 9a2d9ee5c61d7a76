"""Rich Text Format: the body with its tables, text boxes and comments, then notes, headers and footers."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

from citewell.formats.blocks import Block, comment, paragraph, text_of, write_blocks, write_margins
from citewell.formats.draft import Draft
from citewell.formats.encoding import code_page
from citewell.formats.equations import equation
from citewell.formats.inline import LOWERED, PLAIN, RAISED, Look, Run, shown
from citewell.formats.numbering import bullet
from citewell.formats.package import Element
from citewell.formats.passages import Place
from citewell.formats.pictures import OBJECTS, PICTURES
from citewell.formats.symbols import box
from citewell.formats.web import page
from citewell.formats.word import rtf_tokens
from citewell.formats.word.body import Body, CellFormat
from citewell.formats.word.fields import Field, chosen
from citewell.formats.word.rtf_tokens import CLOSE, OPEN, TEXT, Font, Token, rest_of_group, unescaped

_CHARACTERS = {"tab": "\t", "line": "\n", "~": " ", "_": "-", "emdash": "—", "endash": "–", "bullet": "•"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " "}
_SWITCHES = {"b": "bold", "v": "hidden", "strike": "struck", "striked": "struck"}
_SHIFTS = {"super": RAISED, "up": RAISED, "sub": LOWERED, "dn": LOWERED, "nosupersub": 0}
_MARGINS = {kind + side for kind in ("header", "footer") for side in ("", "l", "r", "f")}
_UNSEEN = {"colortbl", "info", "listtable", "nonshppict", "shprslt", "sp", "xe", "tc", "nonesttables", "pn", "ftnsep"}
# A group that opens with \* is skipped, unless it is one of these.
_READ = {"shpinst", "shppict", "do", "dptxbxtext", "nesttableprops", "ud", "fldinst", "formfield", "annotation"}
_READ |= {"atnauthor", "footnote", "moMath", "moMathPara", "listtext", "htmltag"}
_DEFAULT_CHOICE = 25


class _State(NamedTuple):
    """What a group inherits, and gives up at its end."""

    look: Look = PLAIN
    encoding: str = ""
    fallback: int = 1
    """How many characters follow each Unicode one, for old readers."""
    dropped: bool = False
    depth: int = 0
    level: int | None = None


@dataclass
class _Story:
    body: Body = field(default_factory=Body)
    runs: list[Run] = field(default_factory=list)
    marker: str = ""
    asides: list[Block] = field(default_factory=list)


def read(data: bytes, draft: Draft) -> None:
    reader = _Reader(data, draft)
    if b"\\fromhtml1" in data[:200]:
        # Outlook wraps a message's HTML in RTF.
        page.read(reader.html(), draft)
        return
    write_blocks(draft, reader.blocks(_State()))
    if reader.unclosed > 0:
        draft.warn("The file is cut short, so its end is missing.")
    draft.turn_to(Place())
    for note in reader.notes:
        draft.paragraph(note)
    write_margins(draft, reader.margins)


class _Reader:
    def __init__(self, data: bytes, draft: Draft) -> None:
        self._tokens = rtf_tokens.tokens(data)
        self._draft = draft
        self._encoding = "cp1252"
        self._fonts: dict[int, Font] = {}
        self._levels: dict[int, int | None] = {}
        self._to_skip = 0
        self._fields = [Field()]
        self._author = ""
        self._cells: list[CellFormat] = []
        self._row_words: set[str] = set()
        self._in_html = False
        self.unclosed = -1
        """Groups that the end of the file left open. The file itself is read as one more."""
        self.notes: list[str] = []
        self.margins: list[str] = []

    def html(self) -> str:
        self._in_html = True
        return self._raw(_State())

    def blocks(self, state: _State) -> list[Block]:
        """The rest of the group, as a text of its own."""
        story = _Story()
        last = self._group(_State(encoding=state.encoding, fallback=state.fallback), story)
        self._end_paragraph(last._replace(depth=0), story)
        return story.body.finish()

    def _runs(self, state: _State) -> list[Run]:
        story = _Story()
        self._group(state, story)
        return story.runs

    def _raw(self, state: _State) -> str:
        return "".join(text for text, _ in self._runs(state))

    def _group(self, state: _State, story: _Story) -> _State:
        is_optional = False
        for token in self._tokens:
            word = token.word
            if word == OPEN:
                self._group(state, story)
            elif word == CLOSE:
                break
            elif word == TEXT or word == "u" or word in _CHARACTERS:
                text = self._text(token, state)
                if text and not state.dropped:
                    story.runs.append((text, state.look._replace(font="") if word in _CHARACTERS else state.look))
            elif word == "*":
                is_optional = True
            elif word in _UNSEEN or (is_optional and word not in _READ):
                deque(rest_of_group(self._tokens), 0)
                break
            elif self._destination(word, state, story):
                break
            else:
                state, is_optional, self._to_skip = self._formatted(token, state), False, 0
                self._structure(token, state, story)
        else:
            self.unclosed += 1
        self._to_skip = 0
        return state

    def _text(self, token: Token, state: _State) -> str:
        if token.word == "u":
            self._to_skip = state.fallback
            return chr((token.number or 0) % 0x10000)
        if token.word != TEXT:
            return _CHARACTERS[token.word]
        raw = unescaped(token.text)
        raw, self._to_skip = raw[self._to_skip :], max(0, self._to_skip - len(raw))
        return raw.decode(state.encoding or self._encoding, "replace")

    def _formatted(self, token: Token, state: _State) -> _State:
        word, number, is_on = token.word, token.number or 0, token.number != 0
        if word in _SWITCHES:
            return state._replace(look=state.look._replace(**{_SWITCHES[word]: is_on}))  # type: ignore[arg-type]
        if word in _SHIFTS:
            return state._replace(look=state.look._replace(shift=_SHIFTS[word] * is_on))
        match word:
            case "f":
                font = self._fonts.get(number, Font())
                return state._replace(look=state.look._replace(font=font.name), encoding=font.encoding)
            case "plain":
                return state._replace(
                    look=Look(link=state.look.link), encoding="", dropped=state.dropped and self._in_html
                )
            case "pard":
                return state._replace(depth=0, level=None)
            case "intbl" | "itap":
                return state._replace(depth=max(state.depth, 1) if word == "intbl" else number)
            case "s":
                return state._replace(level=self._levels.get(number))
            case "outlinelevel" if number < 9 and state.level is None:
                return state._replace(level=number + 1)
            case "uc":
                return state._replace(fallback=number)
            case "deleted" | "htmlrtf":
                return state._replace(dropped=is_on)
            case "ansicpg":
                self._encoding = code_page(number)
        return state

    def _structure(self, token: Token, state: _State, story: _Story) -> None:
        word = token.word
        depth = max(2, state.depth) if word.startswith("nest") else 1
        match word:
            case "par" | "\n" | "\r" | "sect" | "page" if self._in_html:
                story.runs.append(("\n", PLAIN))
            case _ if self._in_html:
                pass
            case "par" | "\n" | "\r" | "sect" | "page":
                self._end_paragraph(state, story)
            case "cell" | "nestcell":
                self._end_paragraph(state._replace(depth=depth), story)
                story.body.end_cell(depth)
            case "row" | "nestrow":
                story.body.end_row(depth, self._cells, is_header="trhdr" in self._row_words)
            case "trowd":
                self._cells, self._row_words = [], set()
            case "trhdr" | "clmrg" | "clvmrg":
                self._row_words.add(word)
            case "cellx":
                self._cells.append(
                    CellFormat(token.number or 0, "clmrg" in self._row_words, "clvmrg" in self._row_words)
                )
                self._row_words &= {"trhdr"}

    def _end_paragraph(self, state: _State, story: _Story) -> None:
        story.body.add([paragraph(story.runs, self._draft, state.level, story.marker), *story.asides], state.depth)
        story.runs, story.marker, story.asides = [], "", []

    def _destination(self, word: str, state: _State, story: _Story) -> bool:
        """Reads the rest of a group that is no running text. Returns false for any other word."""
        plain = state.look._replace(font="", shift=0)
        match word:
            case "fonttbl":
                self._fonts = rtf_tokens.fonts(self._own_tokens())
            case "stylesheet":
                self._levels = rtf_tokens.heading_levels(self._own_tokens())
            case "pict" | "object":
                self._draft.warn(PICTURES if word == "pict" else OBJECTS)
                deque(rest_of_group(self._tokens), 0)
            case "htmltag":
                story.runs.append((self._raw(state._replace(dropped=False)) * self._in_html, PLAIN))
            case "upr":
                # The same text twice: for old readers, and then in Unicode.
                next(self._tokens, None)
                deque(rest_of_group(self._tokens), 0)
                self._group(state, story)
            case "listtext" | "pntext":
                mark = shown(self._runs(state), []).strip()
                story.marker = f"{mark} " if any(map(str.isalnum, mark)) and mark != "o" else mark and bullet(mark)
            case "field":
                self._fields.append(Field())
                self._group(state, story)
                ended = self._fields.pop()
                story.runs.append((ended.drawn, plain))
                if "FORMCHECKBOX" in ended.instruction and not ended.choice:
                    self._draft.warn("The file does not say which of its check boxes are ticked.")
            case "fldinst":
                self._fields[-1].instruction += self._raw(state)
            case "formfield":
                self._fields[-1].choice = self._choice(state)
            case "fldrslt":
                link = self._fields[-1].link or state.look.link
                self._group(
                    state._replace(look=state.look._replace(link=link)), _Story() if self._fields[-1].drawn else story
                )
            case "footnote":
                mark = f"[{len(self.notes) + 1}]"
                story.runs.append((mark, plain))
                self.notes.append(f"{mark} {text_of(self.blocks(state))}")
            case "atnauthor":
                self._author = self._raw(state)
            case "annotation":
                story.asides.append(comment(self._author, text_of(self.blocks(state))))
            case "shptxt" | "dptxbxtext":
                story.asides += self.blocks(state)
            case "moMath" | "moMathPara":
                story.runs.append((equation(self._math(etree.Element("oMath"), state)), PLAIN))
            case "mmathPict":
                deque(rest_of_group(self._tokens), 0)
            case _ if word in _MARGINS:
                self.margins.append(text_of(self.blocks(state)))
            case _:
                return False
        return True

    def _own_tokens(self) -> Iterator[Token]:
        return iter(list(rest_of_group(self._tokens)))

    def _choice(self, state: _State) -> str:
        words: dict[str, int] = {}
        entries = []
        source = self._own_tokens()
        for token in source:
            words[token.word] = token.number or 0
            if token.word == "ffl":
                entries.append(
                    "".join(self._text(each, state) for each in rest_of_group(source) if each.word in (TEXT, "u"))
                )
        result = words.get("ffres", _DEFAULT_CHOICE)
        result = words.get("ffdefres", 0) if result == _DEFAULT_CHOICE else result
        return box(result == 1) if words.get("fftype") == 1 else chosen(entries, result)

    def _math(self, element: Element, state: _State) -> Element:
        """A group's first word is the name that Office's math markup gives it, after an "m"."""
        for token in self._tokens:
            if token.word == CLOSE:
                break
            if token.word == OPEN:
                self._math(etree.SubElement(element, "group"), state)
            elif token.word in (TEXT, "u"):
                text = "".join(filter(str.isprintable, self._text(token, state)))
                etree.SubElement(element, "t").text = text
            elif token.word.startswith("m") and element.tag == "group":
                element.tag = token.word[1:] or "group"
        return element
