"""Markdown and diffs change how a turn looks, never what it says."""

import pytest

from sondage.analysis.text.privacy import MASKED
from sondage.analysis.text.quoting import diff_lines
from sondage.parsers.core.model import Call, Edit, Turn
from sondage.widgets.transcript.turn_body import lay_out


def shown(turn, whole=False):
    return "\n".join(row.text for row in lay_out(turn, 200, MASKED, whole).rows)


@pytest.mark.parametrize(
    "text",
    [
        "src/*.py and lib/*.js",
        "*.py and lib/*",
        "2*3*4 or 2**3**4",
        "arr[i](j)",
        "skip **/node_modules/** too",
        "__init__ and _private_",
        "match a.*b.*c",
        "| step | how |\n|---|---|\n| count | `ls | wc -l` then prune |",
    ],
)
def test_what_only_looks_like_markup_is_kept(text):
    assert shown(Turn("agent", text)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use **pears**, (*not* plums) in **src/** and **.env**", "Use pears, (not plums) in src/ and .env"),
        ("这是**重点**的", "这是重点的"),
        ("***both***", "both"),
        ('See [the rows](/größe "a title")', "See the rows (/größe a title)"),
        ("```python title=rows.py\nprune()\n```", "python title=rows.py\nprune()"),
    ],
)
def test_markup_is_rendered_without_losing_words(text, expected):
    assert shown(Turn("agent", text)) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("A=1\nDB_PASSWORD=pear1", "A=1\nDB_PASSWORD=plum2", [" A=1", *(f"{s}DB_PASSWORD=[redacted]" for s in "-+")]),
        ("a", "a\n", [" a", "+"]),
        ("a\n", "", ["-a"]),
        ("a\n1\n2\n3\n4\n5\n6\n7\nb", "1\n2\n3\n4\n5\n6\n7", ["-a", " 1", " 2", " 3", "@@", " 5", " 6", " 7", "-b"]),
    ],
)
def test_every_change_shows_in_the_diff(old, new, expected):
    assert list(diff_lines(Edit("f", old, new))) == expected


def test_an_edit_with_a_hit_is_laid_out_whole():
    kept = "okapi\n" + "line\n" * 30
    call = Call("Edit", "edit", "f", ("f",), (Edit("f", kept + "\tx", kept + "    x"),), "ok", "Updated.")
    short, whole = (shown(Turn("tool", "", call=call), whole) for whole in (False, True))
    assert short.endswith("⇥   x\n    x") and "okapi" not in short
    assert whole.startswith("okapi") and whole.endswith("Updated.")
