"""Email messages, with their attachments."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage
from typing import cast

from citewell.errors import UnreadableFile
from citewell.formats import webpage
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft, one_line
from citewell.formats.encoding import decode
from citewell.formats.passages import label
from citewell.formats.reader import read_into

_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_LOGO_BYTES = 20_000
_SUPERSETS = {"iso-8859-1": "cp1252"}


def read(data: bytes, draft: Draft) -> None:
    # Some editors save a message with a BOM, or as UTF-16.
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        data = (decode(data) or "").encode()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    # Gateways pad lines with spaces, which the standard parser allows after neither an encoding nor a soft break.
    data = re.sub(rb"(?im)(^content-transfer-encoding: *[\w-]+|=) +(?=\r?$)", rb"\1", data)
    _write_message(email.message_from_bytes(data.lstrip(), policy=email.policy.default), draft, draft.depth)


def _write_message(message: EmailMessage, draft: Draft, depth: int) -> None:
    require_within("max_attachment_depth", depth)
    draft.heading(_header(message, "Subject"), level=0, is_title=True)
    fields = ((name, _header(message, name)) for name in ("From", "To", "Cc", "Date"))
    draft.paragraph("\n".join(f"{name}: {value}" for name, value in fields if value))
    attachments = []
    for part in _parts(message):
        if part.get_content_type() not in ("text/plain", "text/html") or part.get_filename() or part.is_attachment():
            attachments.append(part)
        elif part.get_content_subtype() == "html":
            webpage.read(_text(part), draft)
        else:
            draft.paragraphs(_text(part))
    for part in attachments:
        if part.get_content_type() == "message/rfc822":
            _write_message(part.get_content(), draft, depth + 1)
        elif not _is_decoration(part):
            _write_attachment(part, draft, depth + 1)


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """The leaves of a message. Of alternatives it takes HTML, which keeps the tables that plain text loses."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = [list(_parts(cast(EmailMessage, child))) for child in part.iter_parts()]
    if part.get_content_subtype() == "alternative" and children:
        children = [max(children, key=_richness)]
    for leaves in children:
        yield from leaves


def _richness(leaves: list[EmailMessage]) -> int:
    types = {leaf.get_content_type() for leaf in leaves if _bytes(leaf).strip()}
    return 2 * ("text/html" in types) + ("text/plain" in types)


def _is_decoration(part: EmailMessage) -> bool:
    is_inline_image = part.get_content_maintype() == "image" and not part.is_attachment()
    return part.get_content_subtype() in _SIGNATURES or (is_inline_image and len(_bytes(part)) < _LOGO_BYTES)


def _write_attachment(part: EmailMessage, draft: Draft, depth: int) -> None:
    name = label(one_line(part.get_filename() or part.get_content_type()))
    data = _bytes(part)
    if part.get_content_maintype() == "text" and part.get_content_charset() not in (None, "us-ascii", "utf-8"):
        data = _text(part).encode()
    try:
        draft.attach(name, read_into(Draft(draft.read_image, depth), data, name))
    except UnreadableFile as error:
        draft.warnings.append(f"Attachment {name} was not read. {error.message}")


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
