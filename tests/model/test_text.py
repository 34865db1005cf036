import pytest
from hypothesis import given
from hypothesis import strategies as st

from ninefold_server.model.text import printable

any_text = st.text(st.characters())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Zoë 五目並べ [bold]", "Zoë 五目並べ [bold]"),
        ("\x1b[2J\r\n", r"\x1b[2J\r\n"),
        ("a\u202eb", r"a\u202eb"),
        ("\udc80", r"\udc80"),
    ],
)
def test_only_what_a_terminal_would_obey_is_escaped(text, shown):
    assert printable(text) == shown


def test_lines_keep_their_breaks_and_tabs():
    assert printable("a\n\tb\r", lines=True) == "a\n\tb\\r"


@given(any_text)
def test_escaping_twice_changes_nothing(text):
    once = printable(text)
    assert once.isprintable() and printable(once) == once


@given(any_text, st.integers(1, 20))
def test_a_cut_is_marked_and_keeps_the_start(text, limit):
    whole = printable(text)
    assert printable(text, limit) == (whole if len(whole) <= limit else whole[: limit - 1] + "…")
