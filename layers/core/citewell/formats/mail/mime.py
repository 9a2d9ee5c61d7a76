"""Email messages and mailboxes, with their invitations and attachments."""

import email
import email.policy
import re
from collections.abc import Iterator, Mapping
from email.message import EmailMessage
from itertools import pairwise
from typing import cast

from citewell.formats.attachments import write_attachment
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft, one_line
from citewell.formats.encoding import decode
from citewell.formats.passages import Place
from citewell.formats.web import page

LOGO_BYTES = 20_000

# `mailbox` needs a file on disk, and cuts a message at each line of its body that starts with "From ".
_SEPARATOR = re.compile(rb"^From (?:\S+ [^\n]*\d:\d\d[^\n]*|\r?)\n(?=[!-9;-~]+:)", re.MULTILINE)
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_SUPERSETS = {"iso-8859-1": "cp1252"}


def read(data: bytes, draft: Draft) -> None:
    # Some editors save a message with a BOM, or as UTF-16.
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        data = (decode(data) or "").encode()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    # Gateways pad lines with spaces, which the standard parser allows after neither an encoding nor a soft break.
    data = re.sub(rb"(?im)(^content-transfer-encoding: *[\w-]+|=) +(?=\r?$)", rb"\1", data)
    data = data.lstrip()
    is_mailbox = data.startswith(b"From ")
    starts = [found.start() for found in _SEPARATOR.finditer(data, 1)] if is_mailbox else []
    require_within("max_passages", len(starts))
    for start, end in pairwise([0, *starts, len(data)]):
        # A mailbox escapes the lines of a body that look like its own.
        source = re.sub(rb"(?m)^>(>*From )", rb"\1", data[start:end]) if is_mailbox else data
        _write_message(email.message_from_bytes(source, policy=email.policy.default), draft, draft.depth)
    if starts:
        # The first subject is not the title of the others.
        draft.title = ""


def write_head(draft: Draft, subject: str, fields: Mapping[str, str]) -> None:
    draft.turn_to(Place())
    draft.heading(subject, level=0, is_title=True)
    draft.paragraph("\n".join(f"{name}: {one_line(value)}" for name, value in fields.items() if value))


def _write_message(message: EmailMessage, draft: Draft, depth: int) -> None:
    require_within("max_attachment_depth", depth)
    fields = {name: _header(message, name) for name in ("From", "To", "Cc", "Date")}
    write_head(draft, _header(message, "Subject"), fields)
    attachments = []
    for part in _parts(message):
        if part.get_content_type() not in ("text/plain", "text/html") or part.get_filename() or part.is_attachment():
            attachments.append(part)
        elif part.get_content_subtype() == "html":
            page.read(_text(part), draft)
        else:
            draft.paragraphs(_text(part))
    invitations = set()
    for part in attachments:
        if part.get_content_type() == "message/rfc822":
            _write_message(part.get_content(), draft, depth + 1)
        elif (
            not _is_decoration(part)
            and (words := tuple(_bytes(part).split() if _is_calendar(part) else ())) not in invitations
        ):
            # An invitation often comes twice: as a form of the message, and attached.
            invitations |= {words} - {()}
            _write_attachment(part, draft)


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """The leaves of a message. Of alternatives it takes HTML, which keeps the tables that plain text loses."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = [list(_parts(cast(EmailMessage, child))) for child in part.iter_parts()]
    if part.get_content_subtype() == "alternative" and children:
        best = max(children, key=_richness)
        children = [best, *([*filter(_is_calendar, leaves)] for leaves in children if leaves is not best)]
    for leaves in children:
        yield from leaves


def _richness(leaves: list[EmailMessage]) -> int:
    types = {leaf.get_content_type() for leaf in leaves if _bytes(leaf).strip()}
    return 2 * ("text/html" in types) + ("text/plain" in types)


def _is_calendar(part: EmailMessage) -> bool:
    return part.get_content_type() in ("text/calendar", "application/ics")


def _is_decoration(part: EmailMessage) -> bool:
    is_inline_image = part.get_content_maintype() == "image" and not part.is_attachment()
    return part.get_content_subtype() in _SIGNATURES or (is_inline_image and len(_bytes(part)) < LOGO_BYTES)


def _write_attachment(part: EmailMessage, draft: Draft) -> None:
    is_recoded = part.get_content_maintype() == "text" and part.get_content_charset() not in (None, "us-ascii", "utf-8")
    name = part.get_filename() or ("invitation.ics" if _is_calendar(part) else part.get_content_type())
    write_attachment(draft, name, _text(part).encode() if is_recoded else _bytes(part))


def _header(message: EmailMessage, name: str) -> str:
    try:
        value = str(message.get(name, ""))
    except (ValueError, IndexError, AttributeError):
        # The standard parser trips on some malformed addresses.
        value = next(raw for key, raw in message.raw_items() if key.lower() == name.lower())
    return one_line(value)


def _bytes(part: EmailMessage) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _text(part: EmailMessage) -> str:
    try:
        text = _bytes(part).decode(_SUPERSETS.get(charset := part.get_content_charset("ascii"), charset))
    except (LookupError, UnicodeError):
        text = decode(_bytes(part)) or ""
    if part.get_param("format") == "flowed":
        return re.sub(r"(?<=\S) \r?\n(?=\S)", "" if part.get_param("delsp") == "yes" else " ", text)
    return text
