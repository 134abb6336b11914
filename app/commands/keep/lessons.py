"""lessons: add, recall, edit, remove and export."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from ....analysis.text.formatting import count_of, dotted
from ....analysis.text.sanitise import one_line
from ....history.base.errors import BadInput
from ....history.base.repositories import is_home_or_above
from ....history.saved import lessons as store
from ....history.saved.flags import Flag, all_flags
from ....history.saved.lesson_export import lesson_json, lessons_markdown
from ....history.saved.lessons import CATEGORIES, IMPORTANCES, Evidence, Lesson
from ....history.sessions.scope import Scope
from ...answers.sessions import scope_json
from ...context.output import warn
from ...context.run import Run
from ..shared.options import command, footer, group
from ..shared.output_file import check_destination, save

_SHOWN_LINES = 12
_SHOWN_DUPLICATES = 5
_CATEGORY = click.Choice(CATEGORIES, case_sensitive=False)
_Command = Callable[..., None]


def _fields(function: _Command) -> _Command:
    options = (
        click.option("--title", help="One line."),
        click.option("--content", metavar="TEXT|-", callback=_read_content, help="The lesson; - reads standard input."),
        click.option("--tags", multiple=True, metavar="A,B"),
        click.option("--category", type=_CATEGORY),
        click.option("--importance", type=click.Choice(IMPORTANCES, case_sensitive=False)),
        click.option("--evidence", multiple=True, metavar="SESSION:TURN", help="Keep a copy of this turn. Repeatable."),
    )
    for option in reversed(options):
        function = option(function)
    return function


def _filters(function: _Command) -> _Command:
    function = click.option("--category", type=_CATEGORY)(function)
    function = click.option("--tags", "--tag", multiple=True, metavar="A,B", help="With any of these tags.")(function)
    return click.argument("words", nargs=-1)(function)


def _read_content(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value != "-":
        return value
    most = 4 * store.LONGEST_CONTENT  # bytes
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise BadInput(f"A lesson's content can hold {store.LONGEST_CONTENT:,} characters. Nothing was saved.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput("Standard input is not UTF-8 text. Nothing was saved.") from None


@command(
    "add",
    "sondage lessons add --title 'Cap webhook retries' --content 'Five tries, then the dead queue.' --tags billing\n"
    "sondage lessons add --from-flag 3 --category error",
)
@_fields
@click.option("--from-flag", type=int, metavar="ID", help="Quote this flag; its note is the default title and content.")
@click.option("--from-review", metavar="ID", help="Start from this finding of `sondage review`, and quote its turns.")
def add(
    run: Run, tags: Sequence[str], evidence: Sequence[str], from_flag: int | None, from_review: str | None, **given: Any
) -> None:
    """Store a lesson for this folder's project, or with --global for every project."""
    fields = _origin(run, from_flag, from_review) | {name: value for name, value in given.items() if value is not None}
    if "title" not in fields or "content" not in fields:
        raise BadInput("Give --title and --content, or --from-flag ID, or --from-review ID.")
    if "project" not in fields or run.everywhere or run.cwd:
        fields["project"] = _own_project(run)
    fields["tags"] = [*fields.get("tags", ()), *tags]
    fields["evidence"] = [*fields.get("evidence", ()), *_evidence(run, evidence)]
    similar = store.similar_lessons(run.cache.data, fields["title"], fields["content"])[:_SHOWN_DUPLICATES]
    lesson = store.add_lesson(run.cache.data, mask=run.mask, **fields)
    if run.json:
        return run.out.json({"id": lesson.id, "lessons": _json(run, [lesson]), "similar": _json(run, similar)})
    if similar:
        run.out.line((f"This is close to {count_of(len(similar), 'lesson')} that you have:\n", "warn"))
        _print(run, similar)
    run.out.line(f"Saved lesson {lesson.id} for {lesson.project or 'every project'}.")
    if similar:
        hint = f"To make one lesson of the two: sondage lessons edit {similar[0].id} --absorb {lesson.id}"
        run.out.line((hint, "dim"))


@command("recall", "sondage lessons recall webhok retry\nsondage lessons recall --tags billing --global")
@_filters
def recall(run: Run, words: Sequence[str], tags: Sequence[str], category: str | None) -> None:
    """List or search this project's lessons, or with --global all. Typos and fragments match too."""
    scope, found = _recall(run, words, tags, category)
    shown = run.limited(found, 50)
    if run.json:
        return run.out.json({"scope": scope_json(scope), "total": len(found), "lessons": _json(run, shown)})
    _print(run, shown)
    footer(run, scope, count_of(len(found), "lesson"), len(shown), len(found))


@command("edit", "sondage lessons edit 3 --importance high\nsondage lessons edit 3 --absorb 7")
@click.argument("lesson_id", metavar="ID", type=int)
@_fields
@click.option("--absorb", type=int, metavar="ID", help="Move all of another lesson into this one.")
def edit(run: Run, lesson_id: int, tags: Sequence[str], evidence: Sequence[str], **changes: Any) -> None:
    """Change a lesson. --global makes it apply everywhere, and --cwd moves it to a project."""
    changes |= {"tags": tags or None, "more_evidence": _evidence(run, evidence) or None}
    changes = {name: value for name, value in changes.items() if value is not None}
    if run.everywhere or run.cwd:
        changes["project"] = _own_project(run)
    if not changes:
        raise BadInput("Say what to change: --title, --content, --tags, --category, --importance or --evidence.")
    lesson = store.edit_lesson(run.cache.data, lesson_id, mask=run.mask, **changes)
    if run.json:
        return run.out.json({"lessons": _json(run, [lesson])})
    _print(run, [lesson])
    run.out.line(f"Saved lesson {lesson.id}.")


@command("remove", "sondage lessons remove 3")
@click.argument("lesson_id", metavar="ID", type=int)
def remove(run: Run, lesson_id: int) -> None:
    """Delete a lesson, and print it one last time."""
    lesson = store.remove_lesson(run.cache.data, lesson_id)
    if run.json:
        return run.out.json({"removed": _json(run, [lesson])})
    _print(run, [lesson], whole=True)
    run.out.line(f"Removed lesson {lesson.id}.")


@command("export", "sondage lessons export --output lessons.md\nsondage lessons export --global --json --anonymize")
@_filters
@click.option("--format", "form", type=click.Choice(["markdown", "json"]), help="Else by the file's name, or Markdown.")
@click.option("-o", "--output", type=click.Path(path_type=Path, dir_okay=False), help="Write a new file.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def export(
    run: Run,
    words: Sequence[str],
    tags: Sequence[str],
    category: str | None,
    form: str | None,
    output: Path | None,
    force: bool,
) -> None:
    """Print lessons with their evidence as Markdown or JSON, or write them to a file."""
    if run.json and form == "markdown" and not output:
        raise BadInput("--json and --format markdown both want standard output. Add --output FILE.")
    if output:
        check_destination(output, force)
    scope, found = _recall(run, words, tags, category)
    shown = run.limited(found, 0)
    suffix = output.suffix.lower() if output else ""
    as_json = form == "json" if form else suffix == ".json" or (run.json and suffix != ".md")
    summary = f"{count_of(len(shown), 'lesson')} in {scope.describe()}"
    if as_json:
        data = {"scope": scope_json(scope), "total": len(found), "lessons": _json(run, shown)}
        if not output:
            return run.out.json(data)
        text = run.out.json_text(data)
    else:
        text = lessons_markdown(run.cache, shown, run.mask, run.scrub)
    if not output:
        run.out.line(text.removesuffix("\n"))
        return warn(run.scrub(f"{summary}."))
    save(output, text, force)
    if run.json:
        return run.out.json({"scope": scope_json(scope), "exported": len(shown), "written": str(output)})
    run.out.line(f"Wrote {summary} to {output}.")


def _origin(run: Run, flag_id: int | None, finding_id: str | None) -> dict[str, Any]:
    """The fields that a new lesson starts with."""
    if flag_id is not None and finding_id is not None:
        raise BadInput("Give one of --from-flag and --from-review.")
    if flag_id is not None:
        return store.flag_fields(_flag(run, flag_id), run.mask)
    if finding_id is not None:
        from ....history.review.findings import find_finding, finding_fields

        return finding_fields(run.cache, find_finding(run.cache, finding_id), run.mask)
    return {"source": "command line"}


def _own_project(run: Run) -> str | None:
    """A home folder is no project: what is added there applies everywhere."""
    project = run.scope(widen=run.demo).project  # the demo has no current folder
    return None if not project or is_home_or_above(project) else project


def _recall(run: Run, words: Sequence[str], tags: Sequence[str], category: str | None) -> tuple[Scope, list[Lesson]]:
    """A folder with lessons of its own is a project even without logs; one with neither sees every lesson."""
    asked = run.scope()
    project = asked.project
    if project is None and (own := _own_project(run)):
        project = own if any(store.belongs_to(each, own) for each in store.all_lessons(run.cache.data)) else None
    scope = Scope(project, since=asked.since, until=asked.until)
    found = store.recall_lessons(run.cache.data, " ".join(words), tags=tags, category=category, project=project)
    return scope, [each for each in found if scope.covers(each.updated)]


def _flag(run: Run, flag_id: int) -> Flag:
    for flag in all_flags(run.cache.data):
        if flag.id == flag_id:
            return flag
    raise BadInput(f"There is no flag {flag_id}. `sondage flags --global` shows their ids.")


def _evidence(run: Run, addresses: Sequence[str]) -> list[Evidence]:
    quoted = []
    for address in addresses:
        session, turn = run.place(address)
        if turn is None:
            raise BadInput(f"--evidence needs a turn too, as in {run.address(session, 1)}.")
        quoted.append(store.evidence_from(run.cache, session, turn, run.mask))
    return quoted


def _json(run: Run, found: Sequence[Lesson]) -> list[dict[str, Any]]:
    """Its own attempt, as is `_print`'s: starting the whole command over would repeat a change already stored."""
    return run.attempt(lambda: [lesson_json(run.cache, each, run.mask) for each in found])


def _print(run: Run, found: Sequence[Lesson], whole: bool = False) -> None:
    for stored in found:
        lesson = store.presentable_lesson(stored, run.mask)
        project = run.cache.catalog.project_name(lesson.project) if lesson.project else "every project"
        facts = (lesson.category, "high" if lesson.importance == "high" else "", project, ", ".join(lesson.tags))
        about = f"  {dotted(*facts)}"
        run.out.line((f"#{lesson.id}  ", "id"), (lesson.title, "bold"), (about, "dim"))
        lines = lesson.content.split("\n")
        for line in lines if whole else lines[:_SHOWN_LINES]:
            run.out.line(f"    {line}")
        if not whole and len(lines) > _SHOWN_LINES:
            rest = count_of(len(lines) - _SHOWN_LINES, "more line")
            run.out.line((f"    … {rest}; `sondage lessons export` prints them all", "dim"))
        for each in lesson.evidence:
            place = run.attempt(partial(store.evidence_place, run.cache, each))
            address = run.address(*place) if place else "(log gone)"
            run.out.line(("    │ ", "dim"), (address, "id"), "  ", one_line(run.scrub(each.text), 120))
        run.out.line()


lessons = group("lessons", "Keep and recall what you have learned.", "sondage lessons recall webhook retries")
for _each in (add, recall, edit, remove, export):
    lessons.add_command(_each)
