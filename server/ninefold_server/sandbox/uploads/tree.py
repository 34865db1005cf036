"""The files of an upload."""

import hashlib
import io
import stat
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class Tree:
    files: Mapping[str, bytes] = field(repr=False)
    """By relative path, with forward slashes."""

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of names and contents alone. Versions are stored by it: it must not change."""
        whole = hashlib.sha256()
        for name in sorted(self.files):
            whole.update(name.encode() + b"\0" + hashlib.sha256(self.files[name]).digest())
        return whole.hexdigest()

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))

    def to_zip(self) -> bytes:
        """An archive that unpacks to this tree."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name in sorted(self.files):
                member = zipfile.ZipInfo(name)
                member.external_attr = (stat.S_IFREG | file_mode(self.files[name])) << 16
                archive.writestr(member, self.files[name], zipfile.ZIP_DEFLATED)
        return buffer.getvalue()


def file_mode(content: bytes) -> int:
    """Told from the content, because archives made on Windows keep no modes."""
    return 0o755 if content.startswith((b"\x7fELF", b"#!")) else 0o644
