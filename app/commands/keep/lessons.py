"""lessons: add, recall, edit, remove and export."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ....analysis.text.formatting import count_of, dotted
from ....analysis.text.sanitise import one_line
from ....history.base.errors import BadInput
from ....history.base.output_file import check_destination, save
from ....history.base.repositories import is_within
from ....history.index.summary import Session
from ....history.query.parse import parse_query
from ....history.review.findings import review_finding
from ....history.saved import lessons as store
from ....history.saved.flags import Flag, all_flags
from ....history.saved.lesson_export import lesson_json, lessons_markdown
from ....history.saved.lesson_similarity import similar_lessons
from ....history.saved.lessons import CATEGORIES, IMPORTANCES, Lesson
from ....history.sessions.scope import Scope
from ...answers.saved import keep_lesson, lessons_in, project_for_lessons, quote_turns, turns_at
from ...as_json.sessions import scope_json
from ...context.run import Run
from ..shared.options import command, footer, group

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
    accepts="--cwd",
)
@_fields
@click.option("--from-flag", type=int, metavar="ID", help="Quote this flag; its note is the default title and content.")
@click.option("--from-review", metavar="ID", help="Start from this finding of `sondage review`, and quote its turns.")
def add(
    run: Run, tags: Sequence[str], evidence: Sequence[str], from_flag: int | None, from_review: str | None, **given: Any
) -> None:
    """Store a lesson for this folder's project, or with --global for every project."""
    history, (origin, places) = run.history, _origin(run, from_flag, from_review)
    draft = replace(origin, **{name: value for name, value in given.items() if value is not None})
    if not origin.content and None in (given["title"], given["content"]):
        raise BadInput("Give --title and --content, or --from-flag ID, or --from-review ID.")
    is_told_where = run.options.everywhere or run.options.cwd
    project = origin.project if origin.content and not is_told_where else _own_project(run)
    draft = replace(draft, project=project, tags=(*draft.tags, *tags))
    lesson, was_there = keep_lesson(history, draft, [*places, *turns_at(history, evidence)])
    similar = similar_lessons(lesson, store.all_lessons(run.cache.data))[:_SHOWN_DUPLICATES]
    if run.json:
        return run.out.json({"id": lesson.id, "lessons": _json(run, [lesson]), "similar": _json(run, similar)})
    if similar:
        run.out.line((f"This is close to {count_of(len(similar), 'lesson')} that you have:\n", "warn"))
        _print(run, similar)
    state = "Already saved as" if was_there else "Saved"
    run.out.line(f"{state} lesson {lesson.id} for {lesson.project or 'every project'}.")
    if similar:
        hint = f"To make one lesson of the two: sondage lessons edit {similar[0].id} --absorb {lesson.id}"
        run.out.line((hint, "dim"))


@command(
    "recall",
    "sondage lessons recall webhok retry\nsondage lessons recall --tags billing --global",
    scoped=True,
    refuses="--min-size",
)
@_filters
def recall(run: Run, words: Sequence[str], tags: Sequence[str], category: str | None) -> None:
    """List or search this project's lessons, or with --global all. Typos and fragments match too."""
    scope, found = _recall(run, words, tags, category)
    shown = run.limited(found, 50)
    if run.json:
        return run.out.json({"scope": scope_json(scope), "total": len(found), "lessons": _json(run, shown)})
    _print(run, shown)
    footer(run, scope, count_of(len(found), "lesson"), len(shown), len(found))


@command("edit", "sondage lessons edit 3 --importance high\nsondage lessons edit 3 --absorb 7", accepts="--cwd")
@click.argument("lesson_id", metavar="ID", type=int)
@_fields
@click.option("--absorb", type=int, metavar="ID", help="Move all of another lesson into this one.")
def edit(
    run: Run, lesson_id: int, tags: Sequence[str], evidence: Sequence[str], absorb: int | None, **changes: Any
) -> None:
    """Change a lesson. --global makes it apply everywhere, and --cwd moves it to a project."""
    changes |= {"tags": tags or None, "evidence": quote_turns(run.history, turns_at(run.history, evidence)) or None}
    changes = {name: value for name, value in changes.items() if value is not None}
    if run.options.everywhere or run.options.cwd:
        changes["project"] = _own_project(run)
    if not changes and absorb is None:
        raise BadInput("Say what to change: --title, --content, --tags, --category, --importance or --evidence.")
    lesson = store.edit_lesson(run.cache.data, lesson_id, changes, absorb, run.privacy)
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


@command(
    "export",
    "sondage lessons export --output lessons.md\nsondage lessons export --global --json --anonymize",
    scoped=True,
    refuses="--min-size",
)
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
    if output:
        run.refuse_widened(scope)
    found = store.fit_for(scope.project, found)
    shown = run.limited(found, 0)
    suffix = output.suffix.lower() if output else ""
    as_json = form == "json" if form else suffix == ".json" or (run.json and suffix != ".md")
    summary = f"{count_of(len(shown), 'lesson')} in {scope.describe()}"
    if not found and scope.project is not None:
        run.warn("--global looks in every project.")
    if as_json:
        data = {"scope": scope_json(scope), "total": len(found), "lessons": _json(run, shown)}
        if not output:
            return run.out.json(data)
        text = run.out.json_text(data)
    else:
        text = lessons_markdown(run.cache, shown, run.privacy)
    if not output:
        run.out.line(text.removesuffix("\n"))
        return run.warn(f"{summary}.")
    save(output, text, force, is_empty=not shown)
    if run.json:
        return run.out.json({"scope": scope_json(scope), "exported": len(shown), "written": str(output)})
    run.out.line(f"Wrote {summary} to {output}.")


def _origin(run: Run, flag_id: int | None, finding_id: str | None) -> tuple[Lesson, Sequence[tuple[Session, int]]]:
    """The draft that a new lesson starts from, and the turns to quote in it."""
    if flag_id is not None and finding_id is not None:
        raise BadInput("Give one of --from-flag and --from-review.")
    if flag_id is not None:
        return store.lesson_from_flag(_flag(run, flag_id), run.privacy), ()
    if finding_id is not None and (finding := review_finding(run.cache, finding_id)).draft:
        return finding.draft, finding.evidence
    return Lesson(source="command line"), ()


def _own_project(run: Run) -> str | None:
    return project_for_lessons(run.scope(widen=run.options.demo))  # the demo has no current folder


def _recall(run: Run, words: Sequence[str], tags: Sequence[str], category: str | None) -> tuple[Scope, list[Lesson]]:
    """A folder with lessons of its own is a project even without logs; one that is no project sees every lesson."""
    asked = run.scope()
    project = asked.project
    if project is None and (own := _own_project(run)):
        # The folder that holds all of someone's projects is not itself one.
        stored = [each for each in store.lessons_today(run.cache, own) if each.project and is_within(own, each.project)]
        project = own if any(store.belongs_to(each, own) for each in stored) else None
    scope = Scope(project, since=asked.since, until=asked.until)
    return scope, lessons_in(run.history, scope, parse_query(" ".join(words)), tags, category)


def _flag(run: Run, flag_id: int) -> Flag:
    if found := [flag for flag in all_flags(run.cache.data) if flag.id == flag_id]:
        return found[0]
    raise BadInput(f"There is no flag {flag_id}. `sondage flags --global` shows their ids.")


def _json(run: Run, found: Sequence[Lesson]) -> list[dict[str, Any]]:
    """Its own attempt, as is `_print`'s: starting the whole command over would repeat a change already stored."""
    return run.attempt(lambda: [lesson_json(run.cache, each, run.privacy) for each in found])


def _print(run: Run, found: Sequence[Lesson], whole: bool = False) -> None:
    for stored in found:
        lesson = store.presentable_lesson(stored, run.privacy)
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
            address = run.history.address(*place) if place else "(log gone)"
            run.out.line(("    │ ", "dim"), (address, "id"), "  ", one_line(each.text, 120))
        run.out.line()


lessons = group("lessons", "Keep and recall what you have learned.", "sondage lessons recall webhook retries")
for _each in (add, recall, edit, remove, export):
    lessons.add_command(_each)
