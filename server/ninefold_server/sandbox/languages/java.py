"""The little that must be known of a Java file to name it and to start it."""

import re
from dataclasses import dataclass

# Each comment and literal also ends at the end of the file or line, so nothing is read twice.
_TOKEN = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:[^"\\\n]|\\.)*+"?'
    r"|'(?:[^'\\\n]|\\.)*+'?|([\w$.]+|[{}();])",
    re.DOTALL,
)
_KINDS = ("class", "interface", "enum", "record")


@dataclass(frozen=True, slots=True)
class Outline:
    public_class: str
    """What javac wants the file to be called; empty if any name will do."""
    main_class: str
    """The full name of the class with `main`; empty if there is none."""


def outline(text: str) -> Outline:
    package = public = declared = before = ""
    is_public = False
    blocks: list[str] = []
    main: list[str] = []
    for token in _TOKEN.finditer(text):
        if not (word := token[1]):
            continue
        if word == "{":
            blocks.append(declared)
            declared, is_public = "", False
        elif word == "}":
            del blocks[-1:]
        elif word == "public" and not blocks:
            is_public = True
        elif before == "package":
            package = word
        elif before in _KINDS and word not in "();":
            declared = word
            public = public or (word if is_public else "")
        elif (before, word) == ("void", "main") and (not main or blocks == ["Player"]):
            main = blocks[:8]
        before = word
    name = "$".join(main)
    return Outline(public, f"{package}.{name}" if package and name else name)
