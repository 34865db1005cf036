import pytest

from ninefold_server.model.competition import RosterRow
from ninefold_server.model.errors import InputError
from ninefold_server.wire.roster import read_roster

CLEAN = "name,email\nИван Петров,ivan@school.example\nМария Ким,\n"  # noqa: RUF001
PEOPLE = [RosterRow("Иван Петров", {"email": "ivan@school.example"}), RosterRow("Мария Ким", {})]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "class.csv").write_bytes(text.encode(encoding))
        return read_roster(tmp_path / "class.csv")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_however_it_was_saved(read, encoding, delimiter):
    text = "Class 9B,\n,\n" + CLEAN.replace("name,", " Name ,").replace("\nМ", "\n,\n\n  М")  # noqa: RUF001
    assert read(text.replace(",", delimiter).replace("\n", "\r\n"), encoding) == PEOPLE


def test_one_column_with_western_accents_and_pasted_spaces(read):
    rows = read('name\nZoë\xa0 Müller\n"Doe, Jane"\n=1+1\n```\n', "cp1252")
    assert [row.name for row in rows] == ["Zoë Müller", "Doe, Jane", "=1+1"]


def test_characters_that_show_as_nothing_are_dropped(read):
    rows = read("name\nعلی\u200cرضا\n\u2066Ada\u2069 \u200b Love\xadlace\n")  # noqa: RUF001
    assert [row.name for row in rows] == ["علیرضا", "Ada Lovelace"]


def test_no_other_cell_is_lost_to_a_blank_or_repeated_heading(read):
    assert read("id,name,id,\n1,Ada,2,3\n")[0].details == {"id": "1", "id 3": "2", "column 4": "3"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\nAda\nBo\nADA\nbo\n", r"Ada \(lines 2, 4\); Bo \(lines 3, 5\)"),
        ("pupil,email\nAda,a\n", 'with the column "name"'),
        ("name,points\nAda,1\nTotal:,1\n\n", "line 3: 'Total:' looks like a row of totals"),
        ("name\nAda\n\u202aAda\u202c\n", r"Ada \(lines 2, 3\)"),
        ("name,email\n,a\n", "line 2: this row has no name"),
        ("name\nDoe, Jane\n", "line 2: .* double quotes"),
        ("name\n" + "x" * 65, "line 2: .* 1 to 64"),
        ("name,notes\nAda," + "x" * 4001, "line 2: .* 4,000 bytes"),
        ("name\n" + "\n".join(map(str, range(1001))), "at most 1,000 entrants"),
        ("name,notes\n" + "".join(f"{n},{'x' * 2000}\n" for n in range(600)), "add it in parts"),
        ("name\n\n", "no names"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
