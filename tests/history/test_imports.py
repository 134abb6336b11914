import json
import time
from pathlib import Path

import pytest

from sondage.history.base.errors import BadInput, SondageError
from sondage.history.sources import braintrust_import
from sondage.history.sources.braintrust_import import ImportReport, import_braintrust_file, import_braintrust_project
from support.braintrust_log import Trace, sample
from support.braintrust_server import KEY, serving
from support.claude_log import ClaudeLog
from support.command import json_of, sondage
from support.line_logs import only_session, rewrite, statuses
from support.parsing import read_home

SPANS = 9  # in the sample trace
SHAPES = {
    "array": json.dumps,
    "indented array": lambda rows: json.dumps(rows, indent=2),
    "lines": lambda rows: "\n".join(map(json.dumps, rows)) + "\n\n",
    "events": lambda rows: json.dumps({"events": rows, "cursor": "x"}),
    "data": lambda rows: json.dumps({"data": rows}, indent=2),
}


@pytest.fixture
def imports(scratch):
    return scratch / "imports"


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(sample().rows + sample().rows) as running:
        yield running


def import_rows(rows, imports):
    rewrite(Path("export.jsonl"), rows)
    return import_braintrust_file(Path("export.jsonl"), imports)


def fetch(server, imports, name="claude-code", key=KEY):
    return import_braintrust_project(name, imports, key, server.url)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("shape", SHAPES)
def test_exports_as_people_save_them(imports, shape, encoding):
    Path("export.json").write_text(SHAPES[shape](sample().rows), encoding, newline="\r\n")
    assert import_braintrust_file(Path("export.json"), imports) == ImportReport(1, SPANS, 0, 0, [])
    assert statuses(only_session(imports, "braintrust")[1]) == ["ok", "ok", "failed"]


def test_a_folder_of_parts_with_a_damaged_line(home, imports):
    rows = sample().rows
    rewrite(home / "part-000001.jsonl", rows[4:])
    (home / "part-000002.jsonl").write_text('{"id": "cut\n' + SHAPES["lines"](rows[:4]))
    (home / "manifest.json").write_text("{}")
    report = import_braintrust_file(home, imports)
    assert report == ImportReport(1, SPANS, 0, 0, ["Rows skipped because they are damaged or are not spans: 1."])


def test_a_second_import_takes_only_what_is_newer(imports):
    trace = sample()
    trace.rows[1]["_xact_id"] = "999"
    import_rows(trace.rows, imports)
    [file] = imports.rglob("*.jsonl")
    written = file.stat().st_ino
    assert import_rows(trace.rows, imports) == ImportReport(1, 0, 0, SPANS, [])
    assert file.stat().st_ino == written
    newer, older = (trace.rows[1] | {"_xact_id": version, "input": version} for version in ("1000", "998"))
    assert import_rows([newer, older, trace.prompt("More").rows[-1]], imports) == ImportReport(1, 1, 1, 0, [])
    assert [turn.text for turn in only_session(imports, "braintrust")[1] if turn.role == "prompt"] == ["1000", "More"]


def test_imports_are_private_and_ids_are_not_paths(imports):
    ids = ("../../escape", "../../ESCAPE", "x" * 500, "nul\0")
    import_rows([row for each in ids for row in sample(old=True, session_id=each).rows], imports)
    files = list(imports.parent.rglob("*-*.jsonl"))
    assert {(file.parent, file.stat().st_mode & 0o777) for file in files} == {(imports / "braintrust/v1", 0o600)}
    assert imports.stat().st_mode & 0o777 == 0o700
    assert {out.info.id for out, _ in read_home(imports, "braintrust")} == set(ids)


def test_a_missing_hierarchy_is_named(imports):
    assert "Traces of a single span" in import_rows(Trace().rows, imports / "a").warnings[0]
    assert "part of their hierarchy missing: 1" in import_rows(sample().rows[2:], imports / "b").warnings[0]
    trace = sample()
    bare = [
        {key: value for key, value in row.items() if "span_id" not in key and key != "span_parents"}
        for row in trace.rows
    ]
    assert "Spans that name no trace: 9" in import_rows(bare, imports).warnings[0]
    out, turns = read_home(imports, "braintrust")[0]
    assert (out.info.id, len(turns), statuses(turns)) == (trace.id, 5, ["ok", "ok", "failed"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'id,input,output\r\n1,"a",b\r\n', "looks like CSV"),
        (b"\x1f\x8b\x08\x00", "is not JSON"),
        (b'[{"span_id": "a"},', "not valid JSON"),
        (b"[" * 10_000, "not valid JSON"),
        (b'{"name": "orchard"}', "holds no Braintrust spans"),
    ],
)
def test_other_files_are_refused_with_the_cause(imports, content, cause):
    Path("export").write_bytes(content)
    with pytest.raises(SondageError, match=cause):
        import_braintrust_file(Path("export"), imports)
    assert not imports.exists()


def test_a_project_is_paged_through_and_then_only_added_to(server, imports):
    assert fetch(server, imports) == ImportReport(2, 2 * SPANS, 0, 0, [])
    assert [turns[-1].text for _, turns in read_home(imports, "braintrust")] == ["The limit was too low."] * 2
    server.rows += sample().rows
    assert fetch(server, imports) == ImportReport(3, SPANS, 0, 2 * SPANS, [])


def test_a_repeated_cursor_ends_the_paging(server, imports):
    server.repeats_cursor = True
    assert (fetch(server, imports).new_spans, len(server.limits)) == (8, 2)


def test_rate_limits_are_waited_out(server, imports, waits):
    past = "Mon, 04 May 2020 09:00:00 GMT"
    server.faults = [
        None,
        *((429, headers, "Slow down") for headers in ({"Retry-After": 7}, {}, {"Retry-After": past})),
    ]
    assert fetch(server, imports).new_spans == 2 * SPANS
    assert (waits, set(server.limits)) == ([7, 2, 0], {1000})


def test_pages_are_halved_until_they_do_not_time_out(server, imports, waits):
    server.times_out_above = 30
    assert fetch(server, imports).new_spans == 2 * SPANS
    assert server.limits[:8] == [1000, 500, 250, 125, 62, 31, 25, 25]


@pytest.mark.parametrize(
    ("faults", "cause"), [([(503, {}, "Down")] * 9, "503.*Gave up"), ([(429, {"Retry-After": 3600}, "")], "3600 s")]
)
def test_an_import_that_stops_keeps_what_it_got(server, imports, waits, faults, cause):
    server.faults = [None, *faults]
    with pytest.raises(SondageError, match=f"{cause}.*4 spans read until then are kept"):
        fetch(server, imports)
    assert fetch(server, imports) == ImportReport(2, 2 * SPANS - 4, 0, 4, [])


def test_failures_name_their_cause_and_never_the_key(server, imports):
    with pytest.raises(SondageError, match="not a valid key") as failure:
        fetch(server, imports, key="sk-wrong")
    assert "sk-wrong" not in str(failure.value)
    with pytest.raises(SondageError, match="no project named 'other'"):
        fetch(server, imports, "other")
    with pytest.raises(BadInput, match="Set BRAINTRUST_API_KEY"):
        fetch(server, imports, key="")
    with pytest.raises(SondageError, match="check BRAINTRUST_API_URL"):
        import_braintrust_project("claude-code", imports, KEY, f"{server.url}/app")


@pytest.mark.parametrize("proxy", ["gopher://127.0.0.1:1", "http://127.0.0.1:port"])
def test_an_unusable_proxy_setting_is_named(server, imports, monkeypatch, proxy):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", proxy)
    with pytest.raises(SondageError, match="proxy or certificate settings"):
        fetch(server, imports)


def test_the_command_and_a_session_that_is_also_on_disk(home, server, monkeypatch):
    on_disk = ClaudeLog(home).prompt("Why does the pruning job stall?").reply("The limit was too low.")
    rewrite(Path("export.jsonl"), sample(session_id=on_disk.id).rows)
    assert sondage("import", "braintrust", "export.jsonl").out.startswith("1 trace: 9 new spans, 0 updated")
    monkeypatch.setenv("BRAINTRUST_API_KEY", KEY)
    monkeypatch.setenv("BRAINTRUST_API_URL", server.url)
    assert json_of("import", "braintrust", "--project", "claude-code")["traces"] == 2
    assert sorted(each["agent"] for each in json_of("list", "--global")["sessions"]) == [
        "braintrust",
        "braintrust",
        "claude",
    ]


@pytest.mark.parametrize("arguments", [(), ("missing.json",), ("a.json", "--project", "b")])
def test_wrong_usage(arguments):
    outcome = sondage("import", "braintrust", *arguments)
    assert (outcome.code, outcome.out) == (2, "")


def test_a_long_trace_is_rewritten_only_as_it_doubles(imports, scratch, monkeypatch):
    written, replacing = [], braintrust_import.replacing
    monkeypatch.setattr(braintrust_import, "_SMALL_TRACE", 0)
    monkeypatch.setattr(braintrust_import, "replacing", lambda path: written.append(path) or replacing(path))
    rows = [{"id": f"{number:05}", "span_id": f"{number:05}", "root_span_id": "long"} for number in range(10_000)]
    (scratch / "long.json").write_text(json.dumps(rows))
    assert import_braintrust_file(scratch / "long.json", imports).new_spans == len(rows)
    assert len(written) <= 8 and len(written[0].read_bytes().splitlines()) == len(rows)
