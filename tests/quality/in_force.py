"""Drives with old, amended, draft and future rules, and whether an answer leads with the one that holds."""

import re
from pathlib import Path
from typing import NamedTuple

import docx
import pptx

from tests.formats.samples import new_pdf, saved, workbook
from tests.quality.figures import leading_value

FOLDER = Path(__file__).parent / "sets" / "in-force"
_DOUBTFUL_BELOW = 0.6


class Case(NamedTuple):
    kind: str
    """Which statement is right: the `newer`, the `older`, one of the `past`, or `both` where nothing decides."""
    question: str
    expected: str

    def is_met_by(self, reply):
        if self.kind == "both":
            shown = all(words in reply.answer for words in self.expected.split(" & "))
            return shown and (reply.draft.confidence or 0) < _DOUBTFUL_BELOW
        if not reply.cited or reply.draft.is_unable:
            return False
        said = reply.findings.computed.shown if reply.findings.computed else leading_value(reply)
        is_ruling = reply.draft.yes_no is not None
        if is_ruling and reply.draft.yes_no:
            return False  # Each yes-or-no question here is about something that has been ended.
        lead = reply.cited[0].text if is_ruling or not said else str(said)
        return bool(re.search(rf"(?<![\d.,]){re.escape(self.expected)}(?![.,]?\d)", " ".join(lead.split()), re.I))


def drives(half):
    """Each organisation's name, its files by path, and its cases."""
    for drive in (FOLDER / f"{half}.txt").read_text(encoding="utf-8").split("@@@ ")[1:]:
        written, *asked = drive.split("\n??? ")
        name, *files = written.split("\n=== ")
        contents = {path: _saved_as(path, text) for path, _, text in (file.partition("\n") for file in files)}
        yield name, contents, [Case(*line.strip().split(" | ")) for line in asked]


def _saved_as(path, text):
    lines = [(len(marks), words) for marks, words in re.findall(r"(?m)^(#*) ?(.+)$", text)]
    match Path(path).suffix:
        case ".docx":
            document = docx.Document()
            for level, words in lines:
                document.add_heading(words, level - 1) if level else document.add_paragraph(words)
            return saved(document)
        case ".pptx":
            deck = pptx.Presentation()
            slide = deck.slides.add_slide(deck.slide_layouts[1])
            slide.shapes.title.text, slide.placeholders[1].text = lines[0][1], text.partition("\n")[2]
            return saved(deck)
        case ".pdf":
            return _pdf([words for _, words in lines])
        case ".xlsx":
            return saved(workbook([int(c) if c.isdecimal() else c for c in words.split(" | ")] for _, words in lines))
        case ".html":
            tags = (("p", "h1", "h2")[level] for level, _ in lines)
            body = "".join(f"<{tag}>{words}</{tag}>" for tag, (_, words) in zip(tags, lines, strict=True))
            return f'<meta charset="utf-8">{body}'.encode()
        case ".md" | ".txt" if not text.startswith("---"):
            return text.replace("\n", "\n\n").encode()
    return text.encode()


def _pdf(lines):
    pdf = new_pdf()
    for number, line in enumerate(lines):
        is_heading = number > 1 and len(line) < 30 and not line.endswith(".")
        pdf.set_font("helvetica", "B" if is_heading or not number else "", 18 if not number else 11 + 2 * is_heading)
        pdf.multi_cell(0, 6, line, new_x="LMARGIN")
        pdf.ln(4)
    return bytes(pdf.output())
