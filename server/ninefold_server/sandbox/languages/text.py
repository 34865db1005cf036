"""Text files as editors save them."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARES_ENCODING = re.compile(rb"(?:.*\n)?#.*coding[:=]")


def plain_text(content: bytes, *, utf8: bool = True) -> bytes:
    """Without a BOM, UTF-16 or carriage returns. With `utf8`, a Windows code page goes too."""
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            content = content.decode(encoding, errors="replace").encode()
            break
    else:
        if content[:4].count(0) == 2:
            encoding = "utf-16-le" if content[0] else "utf-16-be"
            content = content.decode(encoding, errors="replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    content = content.replace(b"\r\n" if b"\n" in content else b"\r", b"\n")
    if utf8 and not _DECLARES_ENCODING.match(content[:400]):
        try:
            content.decode()
        except UnicodeDecodeError:
            return content.decode("cp1252", errors="replace").encode()
    return content


def text_of(content: bytes) -> str:
    return plain_text(content).decode(errors="replace")
