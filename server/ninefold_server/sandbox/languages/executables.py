"""Tells programs from libraries, and from programs for other machines."""

import re
from functools import cache

from ninefold_server.sandbox.uploads.limits import UploadError

_ELF = b"\x7fELF"
_PROGRAM_KINDS = (b"\2\0", b"\3\0")
_LIBRARY = re.compile(r"\.(so(\.\d+)*|node)$")
_OTHER_SYSTEMS = {b"MZ": "Windows", b"\xcf\xfa\xed\xfe": "macOS"}
_PROCESSORS = {b"\2\x3e\0": "x86-64", b"\2\xb7\0": "64-bit Arm", b"\1\3\0": "32-bit x86"}


def is_executable(name: str, content: bytes) -> bool:
    # Most programs are marked as shared objects, so only its name gives a library away.
    return (
        content.startswith(_ELF) and content[16:18] in _PROGRAM_KINDS and not _LIBRARY.search(name)
    )


def refuse_other_systems(name: str, content: bytes) -> None:
    for magic, system in _OTHER_SYSTEMS.items():
        if content.startswith(magic) and b"\0" in content[:64]:
            raise UploadError(
                f"{name} is a program for {system}, but bots run on Linux; "
                "send its source, or build it for Linux"
            )


def check_runs_here(name: str, content: bytes) -> None:
    refuse_other_systems(name, content)
    if content.startswith(b"#!"):
        return
    if not content.startswith(_ELF):
        raise UploadError(f"{name} is not a Linux executable; name its language instead")
    if _processor(content) != _own_processor():
        built_for = _PROCESSORS.get(_processor(content), "another processor")
        needed = _PROCESSORS.get(_own_processor(), "this arena's processor")
        raise UploadError(f"{name} was built for {built_for}; build it for Linux on {needed}")


def _processor(header: bytes) -> bytes:
    return header[4:5] + header[18:20]


@cache
def _own_processor() -> bytes:
    with open("/bin/sh", "rb") as shell:
        return _processor(shell.read(20))
