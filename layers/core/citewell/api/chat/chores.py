"""Requests that a chat client sends on its own: a title for the chat, its tags, follow-ups to offer.

They are about the conversation and not the files, so they are answered here, with no run.
"""

import json
import re
import textwrap
from typing import Any

from citewell.api.chat.messages import ChatRequest

_INSTRUCTION_CHARS = 500
_TITLE_CHARS = 60
# An order, at the start of a clause or after "to", "will" or "that", and then what is to be made.
_ORDER = re.compile(
    r"(?:^|[,:.…*\-] *|\b(?:please|to|will|and|that|who|now|just) )"
    r"(?:generate|create|write|suggest|provide|give|produce|propose|make|reply|respond|return|output|come up"
    r"|summari[sz]e|analy[sz]e)s?\b(?! me\b)[^\n?]{0,120}?"
    r"\b(?P<wanted>(?<!job )title|tags|follow[- ]?up (?:question|prompt)|search quer|emoji"
    r"|(?<=conversation a )name|(?<=chat a )name|(?<=chat )name|name(?= for th))",
    re.IGNORECASE | re.MULTILINE,
)
# "The conversation between Ana and Bo" and "the chat policy" are things that files may hold.
_THIS_CHAT = re.compile(
    r"\b(?:(?:chat|conversation|message)[ _](?:history|title|name|thread)"
    r"|user'?s? (?:first |initial )?(?:message|query|prompt)|first (?:user )?message"
    r"|(?:this|our|current|following|above|given|provided|the|a)(?: chat)? (?:conversation|chat|dialogue)s?"
    r"(?=\s*(?:[.,:;\n]|$)"
    r"| (?:above|below|so far|using|based|that|without|into|and|as|in (?:\d|the same|under|less))))",
    re.IGNORECASE,
)
_FIRST_QUESTION = re.compile(
    r"^\W{0,4}(?:user|human)(?: message)?\W{0,3}[:>][\s\"*]*(\S.*)", re.IGNORECASE | re.MULTILINE
)
_ANSWERING = re.compile(r"(?<!not )(?<!n't )(?<!never )\b(?:answer\w*|cite|sources?)\b(?! with| only)", re.IGNORECASE)
_KEYS = {"title": "title", "name": "title", "tags": "tags", "follow": "follow_ups", "search": "queries"}
_JSON_KEY = re.compile(r'\{\s*"(title|tags|follow_ups|queries|text)"\s*:')


def chore_reply(request: ChatRequest) -> str | None:
    """What to reply to such a request. `None` for a person's question."""
    asked = [message.text for message in request.messages if message.role == "user"]
    if asked and (wanted := _wanted_in(asked[-1])):
        instruction, said = asked[-1], asked[:-1]
    elif len(asked) <= 1 and request.messages[0].role != "user" and _is_titler(request.messages[0].text):
        wanted, instruction, said = "title", request.messages[0].text, asked
    else:
        return None
    quoted = _FIRST_QUESTION.search("\n".join([*said, instruction]))
    first = quoted[1] if quoted else next(iter(said), request.model)
    title = textwrap.shorten(first[:1000].strip('"'), _TITLE_CHARS, placeholder="…").strip("…?") or first[:_TITLE_CHARS]
    replies: dict[str, Any] = {"title": title, "tags": [request.model], "follow_ups": [], "queries": [], "text": ""}
    if key := _JSON_KEY.search(instruction):
        return json.dumps({key[1]: replies[key[1]]}, ensure_ascii=False)
    if "JSON" in instruction or (request.response_format or {}).get("type", "text") != "text":
        return json.dumps({wanted: replies[wanted]}, ensure_ascii=False)
    return {"title": title, "tags": request.model}.get(wanted, "")


def _is_titler(system_prompt: str) -> bool:
    """Whether it asks for a title and nothing else. One for a real chat asks for answers."""
    return _wanted_in(system_prompt) == "title" and not _ANSWERING.search(system_prompt[:_INSTRUCTION_CHARS])


def _wanted_in(text: str) -> str | None:
    """The key under which a reply in JSON would have it."""
    opening = text[:_INSTRUCTION_CHARS]
    if (order := _ORDER.search(opening)) and _THIS_CHAT.search(opening):
        return next((key for start, key in _KEYS.items() if order["wanted"].lower().startswith(start)), "text")
    # Open WebUI's form, whose wording an operator may change or translate.
    return "text" if text.startswith("### Task:") and "</chat_history>" in text else None
