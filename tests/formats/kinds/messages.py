"""Writes `messages.zip` with msgforge, which the tests do not need.

uv run --no-project --with msgforge tests/formats/kinds/messages.py
"""

import struct
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import compressed_rtf
from msgforge import Message
from msgforge._builder import _datetime_to_filetime, _encapsulate_html, _OleWriter, _Props

HTML = "<p>The fee is <s>3</s>7 euros in Köln.</p><table><tr><th>Part<th>Count<tr><td>Bolt<td>3</table>"
SENT = datetime(2025, 3, 4, 10, tzinfo=UTC)


def message():
    mail = Message("Grüße", HTML, to=[("team@example.org", "Team")], sender=("zoe@example.org", "Zoë"), sent=SENT)
    mail.attach_bytes("parts.csv", b"Part,Count\nNut,4\n")
    return mail.as_bytes()


def invitation():
    """With one-byte text, a body that is only in RTF, and a message attached."""
    file, own, attached, inner = _OleWriter(), _Props(), _Props(), _Props()
    names = file.add_storage(file.root, "__nameid_version1.0")
    file.add_stream(names, "__substg1.0_00030102", struct.pack("<IHH", 0x8208, 6, 0))
    file.add_stream(file.root, "__substg1.0_0037001E", "Совет".encode("cp1251"))
    own.add_long(0x3FFD, 1251)
    own.add_unicode(file, file.root, 0x8000, "Room Aspen")
    own.add_systime(0x0060, _datetime_to_filetime(SENT))
    own.add_binary(file, file.root, 0x1009, compressed_rtf.compress(_encapsulate_html(HTML)))
    file.add_stream(file.root, "__properties_version1.0", own.build_msg_stream(0, 1))
    attachment = file.add_storage(file.root, "__attach_version1.0_#00000000")
    file.add_stream(attachment, "__properties_version1.0", attached.build_sub_stream())
    earlier = file.add_storage(attachment, "__substg1.0_3701000D")
    inner.add_unicode(file, earlier, 0x0037, "Earlier")
    inner.add_unicode(file, earlier, 0x1000, "We agreed in May.")
    file.add_stream(earlier, "__properties_version1.0", bytes(16) + inner.build_sub_stream())
    return file.build()


def contact():
    file, own = _OleWriter(), _Props()
    names = file.add_storage(file.root, "__nameid_version1.0")
    file.add_stream(names, "__substg1.0_00030102", struct.pack("<IHH", 0x8083, 6, 0))
    texts = {0x001A: "IPM.Contact", 0x3001: "Zoë Hart", 0x3A16: "Tessel", 0x3A1C: "0171 555", 0x8000: "zoe@example.org"}
    for key, text in texts.items():
        own.add_unicode(file, file.root, key, text)
    own.add_systime(0x0039, _datetime_to_filetime(SENT))
    file.add_stream(file.root, "__properties_version1.0", own.build_msg_stream(0, 0))
    return file.build()


if __name__ == "__main__":
    with zipfile.ZipFile(Path(__file__).with_name("messages.zip"), "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("message.msg", message())
        package.writestr("invitation.msg", invitation())
        package.writestr("contact.msg", contact())
