"""Keeps other people's text as text."""


def printable(text: str, limit: int | None = None, *, lines: bool = False) -> str:
    """`text` with control characters escaped, cut to `limit` characters.

    With `lines`, line breaks and tabs are kept.
    """
    if limit is not None:
        text = text[: limit + 1]
    if not text.isprintable():
        kept = "\n\t" if lines else ""
        text = "".join(c if c.isprintable() or c in kept else ascii(c)[1:-1] for c in text)
    return text if limit is None or len(text) <= limit else text[: limit - 1] + "…"
