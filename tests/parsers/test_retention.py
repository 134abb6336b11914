import json

import pytest

from sondage.parsers.core.format import Home
from sondage.parsers.core.retention import FOR_EVER, UNKNOWN_RETENTION, LogPlace, Retention
from sondage.parsers.registry import FORMATS


def retention(agent, home, cwd="", **env):
    home = Home(home, env)
    return FORMATS[agent].retention(home, FORMATS[agent].roots(home)[0], cwd)


def save(folder, text, name="settings.json", encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Retention()),
        ('{"model": broken', Retention()),
        ('{"cleanupPeriodDays": null}', Retention()),
        ('{"cleanupPeriodDays": 0}', Retention(0)),
        ('{"cleanupPeriodDays": "14"}', Retention(14)),
        (
            '{"$schema": "https://a/b", /* "cleanupPeriodDays": 1 */\r\n"cleanupPeriodDays": 90, // a quarter\n}',
            Retention(90),
        ),
        ('{\n// "cleanupPeriodDays": 1\n}', Retention()),
        ('{"cleanupPeriodDays": 7 "model": "opus"}', UNKNOWN_RETENTION),
        ('{"cleanupPeriodDays": "a week"}', UNKNOWN_RETENTION),
    ],
)
def test_claude_settings_as_people_save_them(home, text, expected, encoding):
    save(home / ".claude", text, encoding=encoding)
    assert retention("claude", home) == expected


def test_claude_follows_its_variable_and_the_stricter_file(home):
    save(home / "work", '{"cleanupPeriodDays": 60}')
    save(home / "work", '{"cleanupPeriodDays": 3}', "settings.local.json")
    assert (retention("claude", home).days, retention("claude", home, CLAUDE_CONFIG_DIR=str(home / "work")).days) == (
        30,
        3,
    )


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({"enabled": True}, Retention()),
        ({"enabled": False, "maxAge": "7d"}, FOR_EVER),
        ({"maxAge": "48h"}, Retention(2)),
        ({"maxAge": "2w"}, Retention(14)),
        ({"maxAge": "3m"}, Retention(90)),
        ({"maxCount": 20}, Retention(30, 20)),
        ({"maxAge": "a week"}, FOR_EVER),
        ({"maxAge": "2d", "minRetention": "1w"}, FOR_EVER),
    ],
)
def test_gemini_settings(home, setting, expected):
    save(home / ".gemini", json.dumps({"general": {"sessionRetention": setting}}))
    assert retention("gemini", home) == expected


def test_a_gemini_project_overrides_the_users_setting(home):
    save(home / "shed" / ".gemini", '{"general": {"sessionRetention": {"maxAge": "3d"}}}')
    assert retention("gemini", home, str(home / "shed")).is_shortened and not retention("gemini", home).is_shortened


COWORK = "/h/.config/Claude/local-agent-mode-sessions"


@pytest.mark.parametrize(
    ("agent", "root", "rest", "session", "is_subagent"),
    [
        ("claude", "/projects/h/.claude/projects", "-a/s1.jsonl", "s1", False),
        ("claude", "/h/.claude/projects", "-a/s1.orphaned-17.jsonl", "s1", False),
        ("claude", "/h/.claude/projects", "-a/s1/subagents/workflows/wf_1/agent-a.jsonl", "s1", True),
        ("claude", COWORK, "a/b/local_1/.claude/projects/-a/s1.jsonl", "s1", False),
        ("gemini", "/tmp/h/.gemini/tmp", "a/chats/session-2026-05-04T09-00-abcd1234.json", "abcd1234", False),
        ("gemini", "/h/.gemini/tmp", "a/chats/abcd1234-0000/9.jsonl", "abcd1234", True),
    ],
)
def test_a_path_tells_its_root_and_session(agent, root, rest, session, is_subagent):
    assert FORMATS[agent].place_of(f"{root}/{rest}") == LogPlace(root, session, is_subagent)
