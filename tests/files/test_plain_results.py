"""The quick count of a plain PGN or CSV file gives what the ordinary readers give."""

import io
from functools import partial
from random import Random

import pytest
from rich.console import Console

from ninefold_server.cli.ladder_display import View, standings_table
from ninefold_server.files import plain_results, tallies, text
from ninefold_server.files.text import SentFile
from ninefold_server.local import second_half
from ninefold_server.model.errors import InputError
from ninefold_server.model.game import Version
from ninefold_server.processes import pool
from ninefold_server.rating.standings import standings

NAMES = ["ada", "bo", " ada ", "Ada", "é", "e\u0301", "a b"]
ODD_NAMES = ["", "?", "first", "result", "a,b", 'a"b', "a\\\\b", "a\nb", "{", "%", "x" * 1001]
ODD_RESULTS = ["", "?", "*", "void", "2-0", "first", "½", " * "]
ODD_LINES = [
    *("", " ", ",,", "first,second,result", "result,second,first", "ada,bo", "ada,bo,1,x", '"'),
    *(
        "% [a] {",
        "; {",
        "{",
        "}",
        '[White "cy"]',
        '[white "cy"]',
        '[Event "e"]',
        "[Black cy]",
        "1-0",
    ),
]
ROSTER = '[Event "e"]\n[Site "?"]\n[Date "?"]\n[Round "1"]\n'
PLAYERS = '[White "{}"]\n[Black "{}"]\n[Result "{}"]\n'
FORMS = {
    "": [
        PLAYERS + "\n*\n\n",
        ROSTER + PLAYERS + '[PlyCount "2"]\n\n1. e4 {{[%clk 1];\n[White "x"]\n}} e5 1-0\n\n',
        '[Event "e"]\n' + PLAYERS + "1-0\n",
    ],
    "first,second,result\n": ["{},{},{}\n", '"{}", "{}",{}\n'],
    "A title\nround;First;second;result\n": ["1;{};{};{}\n", "2;{};{};{}\n"],
}


def random_file(chance, odd):
    head, forms = chance.choice(list(FORMS.items()))
    for _ in range(chance.randint(1, 30)):
        cells = [*chance.choices(NAMES, k=2), chance.choice(["1-0", "0-1", "1/2-1/2"])]
        head += chance.choice(forms).format(
            *(
                chance.choice(others) if chance.random() < odd else cell
                for cell, others in zip(cells, (ODD_NAMES, ODD_NAMES, ODD_RESULTS), strict=True)
            )
        )
    lines = [
        f"{chance.choice(ODD_LINES)}\n{line}" if chance.random() < odd / 2 else line
        for line in head.split("\n")
    ]
    return "\n".join(lines).encode()[: chance.choice([None, -1])]


def outcome(path, end=None):
    try:
        counted = tallies.tally_file(path, end)
    except InputError as error:
        return str(error)
    return counted.ladders, list(counted.left_out.items()), sorted(counted.look_alikes)


@pytest.mark.parametrize("odd", [0, 0.01, 0.05])
def test_it_agrees_with_the_ordinary_readers(tmp_path, monkeypatch, odd):
    monkeypatch.setattr(text, "_BLOCK", 200)
    monkeypatch.setattr(plain_results, "_MOST_CHARACTERS", 300)
    chance, path = Random(odd), tmp_path / "results"
    for _ in range(300):
        path.write_bytes(data := random_file(chance, odd))
        expected = outcome(SentFile(str(path), data))
        with monkeypatch.context() as patch:
            if not odd:
                patch.delattr(tallies, "read_results")
            assert outcome(path) == expected, data.decode()
            start = chance.randrange(8)
            end = tallies.PgnEnd(start, partial(tallies.count_plain, path, start))
            if not data.startswith(b"["):
                patch.undo()  # Only PGN is counted in two parts.
            assert outcome(path, end) == expected, data.decode()


@pytest.mark.parametrize("last", ["cy", "c\\\\y", "?"])
def test_another_process_counts_the_second_half(tmp_path, monkeypatch, last):
    monkeypatch.setattr(second_half, "LEAST_BYTES", 0)
    monkeypatch.setattr(pool, "usable_cores", lambda: 2)
    game = ROSTER + PLAYERS + "\n1. " + "e4 " * 100 + "*\n\n"
    games = game.format("ada", "bo", "1-0") * 2000 + game.format(last, "ada", "0-1")
    (path := tmp_path / "long.pgn").write_text(games, "utf-16", newline="\r\n")
    with second_half.second_half(str(path)) as end:
        assert outcome(path, end) == outcome(path)
        assert last != "cy" or 0 < sum(map(sum, end.counted().tally.values())) < 2000


def test_a_table_is_the_same_whether_or_not_it_only_just_fits():
    """The two are laid out by different code."""
    one, other = Version("日本語 bot", "1"), Version("a-longer-name", "v22")
    table = standings_table(standings({(one, other): [1200, 3, 40]}), "", View.BOTH)

    def printed(width):
        Console(file=(file := io.StringIO()), width=width).print(table)
        return file.getvalue().splitlines()

    wide = printed(200)
    assert wide[2:] == [
        "1      -  日本語 bot     1         286   ±194   1243  1200      3    40",
        "2      -  a-longer-name  v22      -286   ±194   1243    40      3  1200",
    ]
    assert printed(len(wide[1])) == wide
    assert len(printed(len(wide[1]) - 1)) > len(wide)
