import pytest

from sondage.app.context.run import Options, Run
from support.asking import sessions
from support.claude_log import ClaudeLog
from support.command import sondage, text_of


@pytest.fixture
def config(scratch):
    (scratch / "state").mkdir()
    return scratch / "state" / "config.toml"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_extra_homes_join_the_users_own(config, home, scratch, encoding, newline):
    for place in (home, home / "läptop", scratch / "state" / "beside"):
        ClaudeLog(place).prompt("hello")
    config.write_text('# mine\nhomes = ["~/läptop", "beside", "~"]\n', encoding=encoding, newline=newline)
    assert len(sessions()) == 3
    assert len(sessions("--home", home)) == 1


def test_a_home_that_is_not_there_is_named(config):
    config.write_text('homes = ["~no-such-user/x"]')
    outcome = sondage("list")
    assert outcome.code == 0 and "no-such-user" in outcome.err and str(config) in outcome.err


def test_the_notes_path(config, home, scratch):
    assert Run().notes_path == scratch / "work" / "notes.md"
    config.write_text('notes = "~/vault/agents.md"')
    run = Run()
    assert run.notes_path == home / "vault" / "agents.md"
    run = Run(Options(notes=scratch / "given.md"))
    assert run.notes_path == scratch / "given.md"


@pytest.mark.parametrize(
    ("mistake", "line", "cause"),
    [
        ("theme = dark", 3, "Invalid value"),
        ('notes = "b.md"', 3, "overwrite"),
        ('homes = ["a"', 3, "Unclosed"),
        ('homes = ["C:\\Users\\me"]', 3, "single quotes"),
        ('homes = "~/laptop"', 3, "array"),
        ('colour = "red"', 3, "Choose from: homes"),
        ("[kyes]", 3, "no setting 'kyes'"),
        ('[keys]\nflag = "x"\nexport = 5', 5, "str"),
        ('[review]\nbackend = "hal"', 4, "Choose from: claude"),
        ('[review]\nnotes = "x"', 4, "Choose from: backend"),
    ],
)
def test_a_mistake_gets_its_line(config, mistake, line, cause):
    config.write_text(f'# settings\nnotes = "a.md"\n{mistake}\n')
    outcome = sondage("list")
    assert outcome.code == 2 and f"{config}, line {line}:" in outcome.err and cause in outcome.err


def test_a_file_in_another_encoding_is_named(config):
    config.write_text('theme = "dark"', encoding="utf-16")
    assert "Save it as UTF-8" in sondage("list").err


def test_without_sondage_dir_files_follow_the_platform_and_are_private(home, monkeypatch):
    monkeypatch.delenv("SONDAGE_DIR")
    ClaudeLog(home).prompt("hello")
    text_of("index"), text_of("archive")
    own = [path for path in home.rglob("sondage") if path.is_dir()]
    assert len(own) == 2 and not any(path.stat().st_mode & 0o077 for path in own)
