"""ninefold.toml, where an author says what cannot be detected."""

import tomllib

from ninefold_server.model.text import printable
from ninefold_server.sandbox.languages.text import text_of
from ninefold_server.sandbox.uploads.limits import UploadError
from ninefold_server.sandbox.uploads.tree import Tree

MANIFEST = "ninefold.toml"
_KEYS = ("language", "entry", "dialect")
_LIMIT = 16 * 1024
_EXAMPLE = 'write lines such as language = "cpp" and entry = "src/main.cpp"'


def read_manifest(tree: Tree) -> dict[str, str]:
    """Empty if there is none. Raises UploadError."""
    # Notepad adds .txt, and Explorer hides it.
    name = next((name for name in tree.files if name.lower().removesuffix(".txt") == MANIFEST), "")
    if not name:
        return {}
    if len(tree.files[name]) > _LIMIT:
        raise UploadError(f"{name} is over the limit of {_LIMIT >> 10} kB; {_EXAMPLE}")
    # A backslash here is a Windows path, never an escape.
    text = text_of(tree.files[name]).replace("\\", "/").replace("\xa0", " ")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UploadError(f"{name} is not valid TOML: {error}; {_EXAMPLE}") from None
    manifest = {}
    for written, value in table.items():
        key = written.strip().lower()
        if key not in _KEYS:
            raise UploadError(
                f"{name} has the unknown key {printable(written, 60)!r}; "
                "its keys are language, entry and dialect"
            )
        if key in manifest or not isinstance(value, str):
            raise UploadError(f"{key} in {name} must be given once, as text in quotes; {_EXAMPLE}")
        manifest[key] = value.strip()
    return manifest
