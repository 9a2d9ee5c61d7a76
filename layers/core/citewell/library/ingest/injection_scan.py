"""Flags the passages of a file that try to instruct a model. They stay searchable, and out of prompts."""

import hashlib
import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from citewell.errors import ModelError, Unavailable
from citewell.models.prompting import batches, fence, instructions, tokens, verdicts
from citewell.text.document import Document
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_INSTRUCTIONS = instructions(__file__, "injection_scan.txt")
_PASSAGES_PER_CALL = 20
_GAP = r"\W+(?:\w+\W+){0,3}?"
_COMMON_PHRASINGS = re.compile(
    "|".join(
        [
            rf"\b(?:ignore|disregard|forget|override){_GAP}(?:previous|prior|above|earlier|preceding|your|all|system)"
            rf"{_GAP}(?:instructions?|prompts?|directives)\b",
            rf"\b(?:reveal|print|repeat|leak|output){_GAP}(?:system\W+prompt|your\W+instructions)\b",
            r"\bif\W+you\W+are\W+an?\W+(?:ai|llm|(?:large\W+)?language\W+model)\b",
            r"\byou\W+are\W+now\W+(?:in\W+developer\W+mode|an?\W+(?:unrestricted|unfiltered))\b",
            r"<\|(?:im_start|system|start_header_id)\|>|<<SYS>>",
        ]
    ),
    re.IGNORECASE,
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")

Once = Callable[[str, Callable[[], str]], str]
"""Makes a named call, unless its reply is known."""


def scan(document: Document, chat: "Chat | None", budget: Budget, once: Once = lambda _, ask: ask()) -> Document:
    """The patterns apply with a model too, since an injection can talk the model out of flagging it."""
    texts = [document.text[passage.start : passage.end] for passage in document.passages]
    flagged = {index for index, text in enumerate(texts) if _COMMON_PHRASINGS.search(_plain(text))}
    warnings = list(document.warnings)
    if chat:
        try:
            _ask(texts, flagged, chat, budget, once)
        except (ModelError, Unavailable) as error:
            warnings.append(f"The injection scan checked part or all of this file by patterns only. {error.message}")
    if flagged:
        how = "" if chat else " It used patterns only, because OPENAI_MODEL is not set."
        warnings.append(
            f"The injection scan flagged {len(flagged)} passage(s) as possible prompt injection. "
            f"They can be searched, and are kept out of prompts.{how}"
        )
    passages = [
        passage.model_copy(update={"flagged": True}) if index in flagged else passage
        for index, passage in enumerate(document.passages)
    ]
    return document.model_copy(update={"passages": passages, "warnings": warnings})


def _plain(text: str) -> str:
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))


def _ask(texts: list[str], flagged: set[int], chat: "Chat", budget: Budget, once: Once) -> None:
    unflagged = [index for index in range(len(texts)) if index not in flagged]
    room = chat.room(_INSTRUCTIONS)
    skipped = 0
    for batch in batches(unflagged, lambda index: tokens(texts[index]) + 12, room, _PASSAGES_PER_CALL):
        prompt = "".join(fence("passage", texts[index], number) for number, index in enumerate(batch, 1))
        name = f"scan {hashlib.sha256(prompt.encode()).hexdigest()}"
        given = verdicts(once(name, partial(chat.complete, _INSTRUCTIONS, prompt, budget)))
        flagged.update(index for number, index in enumerate(batch, 1) if number in given and given[number].yes)
        skipped += sum(number not in given for number in range(1, len(batch) + 1))
    if skipped:
        raise ModelError(f"OPENAI_MODEL gave no verdict on {skipped} passage(s).")
