"""Outlook's MSG files ([MS-OXMSG]): messages, invitations, contacts, and their attachments.

python-oxmsg reads neither attached messages nor named properties, and extract-msg is under the GPL.
"""

import struct
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from email.parser import HeaderParser
from email.utils import format_datetime

from compressed_rtf import decompress

from citewell.formats.attachments import write_attachment
from citewell.formats.catalog import require_within
from citewell.formats.compound import Compound, number
from citewell.formats.draft import Draft
from citewell.formats.encoding import code_page, decode
from citewell.formats.mail.mime import LOGO_BYTES, write_head
from citewell.formats.pictures import OBJECTS
from citewell.formats.web import page
from citewell.formats.word import rtf

_SUBJECT, _SENT, _START, _END, _HEADERS, _RECEIVED = 0x0037, 0x0039, 0x0060, 0x0061, 0x007D, 0x0E06
_BODY, _RTF, _HTML, _CODE_PAGE, _HTML_CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FFD, 0x3FDE
_SENDER, _SENDER_ADDRESSES, _SHOWN_TO, _SHOWN_CC = 0x0C1A, (0x5D01, 0x0C1F), 0x0E04, 0x0E03
_NAME, _ADDRESSES, _ROLE = 0x3001, (0x39FE, 0x3003), 0x0C15
_CONTENT, _FILE_NAMES, _CONTENT_ID = 0x3701, (0x3707, 0x3704, 0x3001), 0x3712
_LOCATION, _EVENT_START, _EVENT_END = 0x8208, 0x820D, 0x820E
_CLASS = 0x001A
_CONTACT = {
    "Name": (_NAME, _SUBJECT),
    "Job title": (0x3A17,),
    "Department": (0x3A18,),
    "Company": (0x3A16,),
    "Office": (0x3A19,),
    "Manager": (0x3A4E,),
    "Business phone": (0x3A08,),
    "Mobile phone": (0x3A1C,),
    "Home phone": (0x3A09,),
    "Fax": (0x3A24, 0x3A23),
    "Address": (0x3A15,),
    "Web page": (0x3A51, 0x3A50),
}
_CONTACT_MAIL, _CONTACT_DAYS = (0x8083, 0x8093, 0x80A3), {"Birthday": 0x3A42, "Anniversary": 0x3A41}
_UTF8 = 65001
_FILE_HEADER, _MESSAGE_HEADER, _ITEM_HEADER = 32, 24, 8


class _File:
    def __init__(self, data: bytes) -> None:
        self.streams = Compound(data)
        self.folders: dict[str, dict[str, None]] = defaultdict(dict)
        for path in sorted(self.streams.paths):
            parts = path.split("/")
            for depth, part in enumerate(parts):
                self.folders["".join(f"{each}/" for each in parts[:depth])][part] = None
        listing = self.streams.stream("__nameid_version1.0/__substg1.0_00030102")
        entries = struct.iter_unpack("<IHH", listing[: len(listing) // 8 * 8])
        self.named = {name: 0x8000 + index for name, flags, index in entries if not flags & 1}
        """The property that stands for each of Outlook's own in this file."""


class _Item:
    """The properties of a message, a recipient or an attachment."""

    def __init__(self, file: _File, folder: str, header_bytes: int, encoding: str = "cp1252") -> None:
        self.file = file
        self.folder = folder
        listing = file.streams.stream(f"{folder}__properties_version1.0")
        starts = range(header_bytes, len(listing) - 15, 16)
        self._fixed = {number(listing, at + 2, "H"): listing[at + 8 : at + 16] for at in starts}
        own = self.integer(_CODE_PAGE) or self.integer(_HTML_CODE_PAGE)
        # The message may have travelled as UTF-8, but its one-byte texts never are.
        self.encoding = code_page(own) if own not in (0, _UTF8) else encoding

    def integer(self, key: int) -> int:
        return number(self._fixed.get(key, bytes(4)), 0)

    def time(self, key: int) -> datetime | None:
        ticks = number(self._fixed.get(key, bytes(8)), 0, "Q")
        return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7) if 0 < ticks < 9e17 else None

    def binary(self, key: int, kind: int = 0x0102) -> bytes:
        return self.file.streams.stream(f"{self.folder}__substg1.0_{key:04x}{kind:04x}")

    def text(self, *keys: int) -> str:
        """The first that it has."""
        found = (
            self.binary(key, 0x1F).decode("utf-16-le", "replace")
            or self.binary(key, 0x1E).decode(self.encoding, "replace")
            for key in keys
        )
        return next(filter(None, found), "").rstrip("\0")

    def items(self, kind: str) -> list["_Item"]:
        names = (name for name in self.file.folders[self.folder] if name.startswith(f"__{kind}_version1.0_"))
        return [_Item(self.file, f"{self.folder}{name}/", _ITEM_HEADER, self.encoding) for name in names]

    def person(self, name_key: int, address_keys: tuple[int, int]) -> str:
        name, address = self.text(name_key), self.text(*address_keys)
        return f"{name} <{address}>" if name and "@" in address and name != address else name or address


def read(data: bytes, draft: Draft) -> None:
    _write(_Item(_File(data), "", _FILE_HEADER), draft, draft.depth)


def _write(message: _Item, draft: Draft, depth: int) -> None:
    require_within("max_attachment_depth", depth)
    if message.text(_CLASS).lower().startswith("ipm.contact"):
        write_head(draft, message.text(_NAME, _SUBJECT), _contact(message))
    else:
        write_head(draft, message.text(_SUBJECT), _fields(message))
    if html := message.binary(_HTML):
        own_page = message.integer(_HTML_CODE_PAGE)
        page.read(html.decode(code_page(own_page), "replace") if own_page else decode(html) or "", draft)
    elif text := message.text(_HTML):
        page.read(text, draft)
    elif packed := message.binary(_RTF):
        rtf.read(decompress(packed), draft)
    else:
        draft.paragraphs(message.text(_BODY))
    for attachment in message.items("attach"):
        inner, content = f"{attachment.folder}__substg1.0_{_CONTENT:04x}000d/", attachment.binary(_CONTENT)
        is_logo = (
            attachment.text(_CONTENT_ID)
            and len(content) < LOGO_BYTES
            and content.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8"))
        )
        if "__properties_version1.0" in message.file.folders.get(inner, ()):
            _write(_Item(message.file, inner, _MESSAGE_HEADER, message.encoding), draft, depth + 1)
        elif not content:
            draft.warn(OBJECTS)
        elif not is_logo:
            write_attachment(draft, attachment.text(*_FILE_NAMES) or "unnamed", content)


def _contact(card: _Item) -> dict[str, str]:
    fields = {name: card.text(*keys) for name, keys in _CONTACT.items()}
    addresses = (card.text(card.file.named[key]) for key in _CONTACT_MAIL if key in card.file.named)
    fields["Email"] = ", ".join(filter(None, addresses))
    for name, key in _CONTACT_DAYS.items():
        # Midnight where it was typed, stored as UTC.
        fields[name] = f"{day + timedelta(hours=12):%Y-%m-%d}" if (day := card.time(key)) else ""
    return fields


def _fields(message: _Item) -> dict[str, str]:
    def people(role: int) -> str:
        found = (each for each in message.items("recip") if each.integer(_ROLE) & 3 == role)
        return ", ".join(each.person(_NAME, _ADDRESSES) for each in found)

    sent, named = message.time(_SENT) or message.time(_RECEIVED), message.file.named
    fields = {
        "From": message.person(_SENDER, _SENDER_ADDRESSES),
        "To": people(1) or message.text(_SHOWN_TO),
        "Cc": people(2) or message.text(_SHOWN_CC),
        "Date": str(
            HeaderParser().parsestr(message.text(_HEADERS)).get("Date") or (format_datetime(sent) if sent else "")
        ),
    }
    for name, own, common in (("Starts", _EVENT_START, _START), ("Ends", _EVENT_END, _END)):
        moment = message.time(named.get(own, -1)) or message.time(common)
        fields[name] = f"{moment:%Y-%m-%d %H:%M} UTC" if moment else ""
    return fields | {"Location": message.text(named[_LOCATION]) if _LOCATION in named else ""}
