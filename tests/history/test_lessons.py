"""The lesson store and its commands."""

import io
import json
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from markdown_it import MarkdownIt

from sondage.history.base.errors import BadInput, IndexDamaged
from sondage.history.base.user_db import UserData
from sondage.history.saved import lessons as store
from sondage.history.saved.flags import Passage, draft_flag, save_flag
from sondage.history.saved.lessons import Lesson
from sondage.history.sessions.cache import SessionCache
from support.asking import flag
from support.claude_log import ClaudeLog
from support.command import fresh_cache, json_of, sondage, text_of

SECRET = "ghp_" + "q7Rw2Lk9Xz" * 4


@pytest.fixture
def data(scratch):
    return UserData(scratch / "state/data")


@pytest.fixture
def log(home):
    return ClaudeLog(home).prompt("Prune the trees.").reply("Pruned by date.").prompt("No, prune by row.")


def add(title="Prune by row", content="Dates mislead.", *more):
    return json_of("lessons", "add", "--title", title, "--content", content, *more)["lessons"][0]


def recalled(*arguments):
    return [each["title"] for each in json_of("lessons", "recall", *arguments)["lessons"]]


def test_a_lesson_keeps_its_fields(data):
    add("Prune by row", "Dates mislead.\n\n  Rows do not.", "--tags", "trees, #Rows,TREES", "--tags", "winter")
    add("Water early", "Before nine.", "--category", "Pattern", "--importance", "high")
    high, plain = json_of("lessons", "recall")["lessons"]
    assert (high["id"], high["category"], high["importance"]) == (2, "pattern", "high")
    assert (plain["category"], plain["importance"], plain["evidence"]) == ("learning", "normal", [])
    assert (plain["content"], plain["tags"]) == ("Dates mislead.\n\n  Rows do not.", ["trees", "Rows", "winter"])
    assert sys.platform == "win32" or stat.S_IMODE(data.path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("--title", "Only a title"), "--content"),
        (("--title", " ", "--content", "x"), "needs a title"),
        (("--title", "x", "--content", "\n"), "needs some content"),
        (("--title", "x" * 201, "--content", "x"), "200 characters"),
        (("--title", "x", "--content", "x" * 100_001), "100,000 characters"),
        (("--title", "x", "--content", "x", "--evidence", "nowhere:1"), "No session matches"),
        (("--from-flag", "9"), "no flag 9"),
        (("--from-flag", "9", "--from-review", "a"), "one of"),
    ],
)
def test_bad_input_is_refused_whole(data, arguments, reason):
    outcome = sondage("lessons", "add", *arguments)
    assert outcome.code == 2 and reason in outcome.err
    assert store.all_lessons(data) == []


def test_the_store_checks_choices_for_callers_without_a_command_line(data):
    with pytest.raises(BadInput, match="learning, error, pattern"):
        store.add_lesson(data, Lesson("x", "y", category="hunch"))
    with pytest.raises(BadInput, match="normal, high"):
        store.add_lesson(data, Lesson("x", "y", importance="urgent"))


def test_content_from_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\ufeffÉlaguer\r\nby row\r\n".encode())))
    assert add("Prune", "-")["content"] == "Élaguer\nby row"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Élaguer".encode("latin-1"))))
    assert "not UTF-8" in sondage("lessons", "add", "--title", "Prune", "--content", "-").err


def test_near_duplicates_are_shown_first_and_the_new_text_is_kept(data):
    add("Cap webhook retries", "Five tries, then the dead queue.")
    add("Water early", "Before nine.")
    shown = text_of("lessons", "add", "--title", "Cap the webhook retries", "--content", "Seven tries on staging.")
    assert shown.index("Five tries") < shown.index("Saved lesson 3") and "Water" not in shown
    assert "lessons edit 1 --absorb 3" in shown
    assert [each.content[:5] for each in store.all_lessons(data)] == ["Five ", "Befor", "Seven"]


def test_absorbing_loses_nothing(data, log):
    add("Prune by row", "Dates mislead.", "--tags", "trees")
    add("Rows first", "Start north.", "--tags", "rows", "--importance", "high", "--evidence", f"{log.id}:3")
    assert sondage("lessons", "edit", 1, "--absorb", 1).code == sondage("lessons", "edit", 1, "--absorb", 9).code == 2
    text_of("lessons", "edit", 1, "--absorb", 2)
    (lesson,) = store.all_lessons(data)
    assert lesson.content == "Dates mislead.\n\nRows first\nStart north."
    assert (lesson.tags, lesson.importance, len(lesson.evidence)) == (("trees", "rows"), "high", 1)


def test_a_merge_past_the_limit_keeps_both(data):
    for letter in "ab":
        store.add_lesson(data, Lesson(letter, f"{letter} " * 30_000))
    assert sondage("lessons", "edit", 1, "--absorb", 2).code == 2
    assert len(store.all_lessons(data)) == 2


def test_edit_changes_only_what_is_given():
    before = add("Prune by row", "Dates mislead.", "--tags", "trees", "--cwd", "/src/orchard")
    (after,) = json_of("lessons", "edit", 1, "--importance", "high")["lessons"]
    assert after == before | {"importance": "high", "updated": after["updated"]}
    (after,) = json_of("lessons", "edit", 1, "--tags", "", "--global")["lessons"]
    assert (after["tags"], after["project"]) == ([], None)
    assert sondage("lessons", "edit", 1).code == sondage("lessons", "edit", 1, "--title", "").code == 2


def test_remove_prints_the_lesson_and_never_reuses_its_id():
    add("Prune", "\n".join(f"step {number}" for number in range(30)))
    assert "step 29" not in text_of("lessons", "recall")
    assert "step 29" in text_of("lessons", "remove", 1)
    assert sondage("lessons", "remove", 1).code == sondage("lessons", "remove", 10**30).code == 2
    assert add()["id"] == 2


@pytest.mark.parametrize(
    ("words", "titles"),
    [
        ("webhook", ["Cap webhook retries", "Rotate logs"]),
        ("webhok retry", ["Cap webhook retries"]),
        ("migrat", ["Run migrations first"]),
        ("how do we run a migration?", ["Run migrations first"]),
        ("billing", ["Cap webhook retries"]),
        ("cafe", ["Rotate logs"]),
        ("数据库", ["Run migrations first"]),
        ("giraffe", []),
        ("%", []),
    ],
)
def test_recall_is_fuzzy(data, words, titles):
    store.add_lesson(data, Lesson("Cap webhook retries", "Five tries, then the dead queue.", tags=["billing"]))
    store.add_lesson(data, Lesson("Run migrations first", "先迁移数据库再部署"))
    store.add_lesson(data, Lesson("Rotate logs", "The café's webhook fills the disk."))
    before = store.all_lessons(data)
    assert recalled(words) == titles
    assert store.all_lessons(data) == before


def test_recall_filters_by_tag_category_and_project(home):
    for project in ("orchard", "vineyard"):
        ClaudeLog(home, cwd=f"/src/{project}").prompt("Hello.")
    add("Pears", "One.", "--cwd", "/src/orchard", "--tags", "Fruit", "--category", "error")
    add("Grapes", "Two.", "--cwd", "/src/vineyard", "--tags", "wine")
    add("Gloves", "Three.", "--global")
    assert recalled("--cwd", "/src/orchard/trees") == ["Gloves", "Pears"]
    assert recalled("--cwd", "/src/orchard-two") == ["Gloves"]
    assert recalled() == recalled("--global") == ["Gloves", "Grapes", "Pears"]
    assert recalled("--tags", "fruit,wine") == ["Grapes", "Pears"]
    assert recalled("--category", "error") == ["Pears"]
    assert recalled("--limit", 1) == ["Gloves"] and recalled("--until", "2001-01-01") == []


def test_a_lesson_belongs_to_its_folder_but_never_to_a_home(home, monkeypatch):
    add("Elsewhere", "One.", "--cwd", "/src/vineyard")
    assert add("Here", "Two.")["project"] == os.getcwd()
    assert recalled() == ["Here"]
    monkeypatch.chdir(home)
    assert add("Everywhere", "Three.")["project"] is None


def test_the_demo_keeps_its_lessons_apart():
    assert add("Demo", "One.", "--demo")["project"] is None
    assert (recalled("--demo"), recalled("--global")) == (["Demo"], [])


def test_evidence_follows_its_turn_and_outlives_the_log(log):
    assert sondage("lessons", "add", "--title", "x", "--content", "y", "--evidence", log.id).code == 2
    assert add("Prune by row", "Dates mislead.", "--evidence", f"{log.id[:8]}:3")["evidence"][0]["turn"] == 3
    log.path.write_bytes(log.path.read_bytes().split(b"\n", 1)[1])
    assert json_of("lessons", "recall")["lessons"][0]["evidence"][0]["turn"] == 2
    log.path.unlink()
    text_of("index", "--rebuild")
    (evidence,) = json_of("lessons", "recall")["lessons"][0]["evidence"]
    assert (evidence["text"], evidence["turn"], evidence["gone"]) == ("No, prune by row.", None, True)
    assert "no longer in the logs" in text_of("lessons", "export")


def test_a_flag_becomes_a_lesson_of_its_own_project(log):
    cache = fresh_cache()
    flag = save_flag(cache.data, draft_flag(cache, Passage(cache.catalog.find(log.id), 2, 3)), "Rows, not dates")
    lesson = store.add_lesson(cache.data, store.lesson_from_flag(flag))[0]
    assert (lesson.title, lesson.content, lesson.project) == ("Rows, not dates", "Rows, not dates", "/src/orchard")
    (added,) = json_of("lessons", "add", "--from-flag", flag.id)["lessons"]
    assert (added["content"], added["project"], added["source"]) == ("Rows, not dates", "/src/orchard", "flag")
    assert added["evidence"][0]["text"] == "Agent: Pruned by date.\n\nHuman: No, prune by row."
    assert json_of("lessons", "add", "--from-flag", flag.id, "--global")["lessons"][0]["project"] is None


def test_rebuilding_a_damaged_index_does_not_store_a_lesson_twice(data, log, monkeypatch):
    def damaged_once(*arguments):
        monkeypatch.setattr(SessionCache, "resolve", resolve)
        raise IndexDamaged("a page is damaged")

    resolve = SessionCache.resolve
    monkeypatch.setattr(SessionCache, "resolve", damaged_once)
    assert add("Prune by row", "Dates mislead.", "--evidence", f"{log.id}:3")["evidence"][0]["turn"] == 3
    assert len(store.all_lessons(data)) == 1


def test_quoted_turns_are_masked_before_they_are_stored(data, log):
    log.reply(f"The token is {SECRET}")
    add("Rotate it", "It leaked.", "--evidence", f"{log.id}:4")
    assert b"The token is" in data.path.read_bytes() and SECRET.encode() not in data.path.read_bytes()


def test_typed_words_are_kept_whole_and_masked_when_shown():
    add("Token", f"It is {SECRET}", "--tags", SECRET)
    for command in (("recall",), ("recall", "--json"), ("export",), ("edit", 1, "--importance", "high")):
        shown = text_of("lessons", *command)
        assert "It is" in shown and SECRET not in shown
    assert SECRET in text_of("lessons", "export", "--no-redact")
    text_of("lessons", "edit", 1, "--title", f"Token {SECRET}")
    (lesson,) = json_of("lessons", "recall", "--no-redact")["lessons"]
    assert (lesson["title"], lesson["content"], lesson["tags"]) == (f"Token {SECRET}", f"It is {SECRET}", [SECRET])


def test_editing_what_was_shown_stores_no_mask():
    other = SECRET.replace("q7", "m3")
    add("Tokens", f"Staging: {SECRET}\nLive: {other}")
    staging, live = json_of("lessons", "recall")["lessons"][0]["content"].split("\n")
    assert sondage("lessons", "edit", 1, "--content", "Only [redacted] is left").code == 2
    text_of("lessons", "edit", 1, "--content", f"{live}\n{staging} until June")
    (lesson,) = json_of("lessons", "recall", "--no-redact")["lessons"]
    assert lesson["content"] == f"Live: {other}\nStaging: {SECRET} until June"


def test_a_flags_note_is_kept_whole_in_the_flag_and_its_lesson(log):
    opening = "Ask the grower for a new one before the old one runs out in spring: "
    flag(log, 1, note=f"{opening}{SECRET}")
    flag(log, 1, note=f"{opening}[redacted] (soon)")
    assert SECRET[:8] not in text_of("lessons", "add", "--from-flag", 1, "--json") + text_of("flags")
    assert json_of("lessons", "recall", "--no-redact")["lessons"][0]["content"] == f"{opening}{SECRET} (soon)"


def test_exported_text_stays_text(log):
    words = "<script>x</script> ![a](b.png)\n```\n# Heading\n\x1b[2J"
    add(words, words, "--tags", words, "--evidence", f"{log.reply(words).id}:4")
    exported = text_of("lessons", "export")
    html = MarkdownIt().render(exported)
    assert "\x1b" not in exported + text_of("lessons", "recall") and "<script" not in html and "<img" not in html
    assert (html.count("<h1>"), html.count("<h2>"), html.count("<blockquote>")) == (1, 1, 2)


def test_export_writes_by_the_files_name_and_replaces_nothing_unasked(scratch):
    add()
    text_of("lessons", "export", "-o", scratch / "all.json")
    assert json.loads((scratch / "all.json").read_text()) == json_of("lessons", "export")
    file = scratch / "all.md"
    file.write_text("mine")
    assert (sondage("lessons", "export", "-o", file).code, file.read_text()) == (2, "mine")
    text_of("lessons", "export", "-o", file, "--force")
    assert file.read_text() == text_of("lessons", "export") and "## Prune by row" in file.read_text()


@pytest.mark.parametrize("name", ["all.md", "all.json"])
def test_anonymize_covers_every_export(home, scratch, name):
    log = ClaudeLog(home, cwd="/home/quillon/orchard").prompt("Ask quillon@example.org, see /home/quillon/notes.")
    place = ("--cwd", "/home/quillon/orchard")
    add("What quillon wants", "In /home/quillon/x.", "--tags", "quillon", "--evidence", f"{log.id}:1", *place)
    for more in ((), ("--json",), ("-o", scratch / name)):
        outcome = sondage("lessons", "export", "--anonymize", *place, *more)
        assert outcome.code == 0 and "quillon" not in outcome.out + outcome.err
    written = (scratch / name).read_text()
    assert "wants" in written and "quillon" not in written
    assert "quillon" in text_of("lessons", "export", *place)


def test_writers_at_the_same_time_lose_nothing(data):
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda number: store.add_lesson(UserData(data.path.parent), Lesson(f"Lesson {number}", "x")), range(12)
            )
        )
    assert {each.title for each in store.all_lessons(data)} == {f"Lesson {number}" for number in range(12)}


def test_a_damaged_store_is_named_and_left_alone(data):
    add()
    data.path.write_bytes(b"not a database" * 100)
    outcome = sondage("lessons", "add", "--title", "x", "--content", "y")
    assert outcome.code == 1 and "is damaged" in outcome.err
    assert data.path.read_bytes() == b"not a database" * 100
