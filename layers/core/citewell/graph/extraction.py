"""The three things that a model is asked for. The prompts have no examples, whose names could leak into a graph."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from citewell.errors import ModelError
from citewell.graph.notes import CommunityNote, NotedEntity, NotedRelationship, PassageNote
from citewell.models.prompting import batches, fence, instructions, pack, tokens, with_context
from citewell.text.evidence import Evidence
from citewell.text.names import Wording, key_of
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_ENTITIES = instructions(__file__, "find_entities.txt")
_RELATIONSHIPS = instructions(__file__, "find_relationships.txt")
_SUMMARY = instructions(__file__, "summarize.txt")
_PASSAGES_PER_CALL = 8
_MAX_FIELD_CHARS = 300
_MAX_SUMMARY_CHARS = 2000
_LINE = re.compile(r"^[^\w\n]*(?:[a-z]+[^\w\n]+){0,2}(\d{1,4})[^\w|\n]*\|(.*)$", re.IGNORECASE | re.MULTILINE)


class Unread(NamedTuple):
    text: str
    note: PassageNote


def calls_for(passages: Sequence[Unread], chat: "Chat") -> Iterator[list[Unread]]:
    # The lines that come back for a passage are about as long as it is, and they share the window.
    room = chat.room(max(_ENTITIES, _RELATIONSHIPS, key=len)) * 2 // 3
    return batches(passages, lambda passage: tokens(fence("passage", passage.text, 1)), room, _PASSAGES_PER_CALL)


def find_entities(passages: Sequence[Unread], chat: "Chat", budget: Budget) -> list[PassageNote]:
    notes = []
    for (text, note), lines in zip(passages, _ask(_ENTITIES, passages, chat, budget), strict=True):
        wording = Wording(text)
        found = {
            key_of(name): NotedEntity(name=name, type=_label(kind), description=description)
            for name, kind, description, *_ in lines
            if wording.has(key_of(name))
        }
        notes.append(note.model_copy(update={"entities": list(found.values())}))
    return notes


def find_relationships(passages: Sequence[Unread], chat: "Chat", budget: Budget) -> list[PassageNote]:
    notes = []
    for (text, note), lines in zip(passages, _ask(_RELATIONSHIPS, passages, chat, budget), strict=True):
        wording = Wording(text)
        found = [
            NotedRelationship(source=source, target=target, type=_label(kind) or "related_to", description=description)
            for source, kind, target, description, *_ in lines
            if wording.has(key_of(source)) and wording.has(key_of(target))
        ]
        notes.append(note.model_copy(update={"relationships": found}))
    return notes


def summarize(members: list[str], passages: Sequence[Evidence], chat: "Chat", budget: Budget) -> CommunityNote:
    """The model is shown nothing but the passages, so their files are all that the summary can give away."""
    shown = pack(passages, chat.room(_SUMMARY))
    if not shown:
        raise ModelError(f"No passage fits the prompt: raise {chat.window_setting}.")
    prompt = "".join(fence("passage", with_context(passage), number) for number, passage in enumerate(shown, 1))
    reply = re.sub(r"(?im)^[#* ]*(?:title|summary)[*:]{1,5}", "", chat.complete(_SUMMARY, prompt, budget))
    title, _, summary = reply.strip().partition("\n")
    return CommunityNote(
        name=title.strip('#*" \r')[:_MAX_FIELD_CHARS] if summary else "",
        summary=(summary or title).strip()[:_MAX_SUMMARY_CHARS],
        members=members,
        files=sorted({passage.origin for passage in shown}),
    )


def _ask(task: str, passages: Sequence[Unread], chat: "Chat", budget: Budget) -> list[list[list[str]]]:
    """For each passage, the fields of each line about it, padded with empty ones."""
    prompt = "".join(fence("passage", passage.text, number) for number, passage in enumerate(passages, 1))
    reply = chat.complete(task, prompt, budget)
    lines = defaultdict(list)
    for number, fields in _LINE.findall(reply):
        lines[int(number)].append([field.strip('*`" \t\r')[:_MAX_FIELD_CHARS] for field in f"{fields}|||".split("|")])
    if not lines and not re.search(r"\bNONE\b|^\W*None\W*$", reply):
        raise ModelError(f"The reply of {chat.model_setting} was not in the form asked for. Use a more capable model.")
    return [lines[number] for number in range(1, len(passages) + 1)]


def _label(words: str) -> str:
    return "_".join(re.findall(r"\w+", words.lower()))[:40]
