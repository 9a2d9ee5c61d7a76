"""Jupyter notebooks: the text of their cells and of their results, without the pictures' bytes."""

import json
from typing import Any

from citewell.formats import json_records
from citewell.formats.draft import Draft
from citewell.formats.markdown import landmarks
from citewell.formats.pictures import PICTURES
from citewell.formats.web import page


def read(text: str, draft: Draft) -> None:
    try:
        notebook = json.loads(text, strict=False)
    except json.JSONDecodeError:
        json_records.read(text, draft)
        return
    # Before version 4, cells were within worksheets.
    for cell in (cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]):
        source = _joined(cell.get("source", cell.get("input")))
        if cell.get("cell_type") == "markdown":
            _write_markdown(source, draft)
        else:
            draft.paragraph(source)
        if cell.get("attachments"):
            draft.warn(PICTURES)
        for output in cell.get("outputs", []):
            _write_output(output, draft)


def _write_markdown(source: str, draft: Draft) -> None:
    source, position = source.replace("\r\n", "\n"), 0
    for tag, start, end, words in landmarks(source, 0):
        draft.paragraphs(source[position:start])
        if tag == "table":
            draft.paragraph(source[start:end], columns=words)
        else:
            draft.heading(words, level=int(tag[1]), is_title=not len(draft))
        position = end
    draft.paragraphs(source[position:])


def _write_output(output: dict[str, Any], draft: Draft) -> None:
    forms = output.get("data", {})
    if any(kind.startswith("image/") for kind in forms):
        draft.warn(PICTURES)
    elif "text/markdown" in forms:
        _write_markdown(_joined(forms["text/markdown"]), draft)
    elif "<table" in _joined(forms.get("text/html")) or ("text/html" in forms and _is_repr(forms.get("text/plain"))):
        page.read(_joined(forms["text/html"]), draft)
    elif "ename" in output:
        draft.paragraph(f"{output['ename']}: {output.get('evalue', '')}")
    else:
        draft.paragraph(_joined(forms.get("text/plain", output.get("text"))))


def _is_repr(plain: Any) -> bool:
    """Such as <IPython.core.display.HTML object>."""
    return _joined(plain)[:1] in ("<", "")


def _joined(lines: Any) -> str:
    return "".join(lines or "")
