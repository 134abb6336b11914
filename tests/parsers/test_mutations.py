"""Whatever a log's records turn into, its parser reads it or refuses it with a cause.

HYPOTHESIS_PROFILE=long tries many more changes, and different ones each time.
"""

import tempfile
from functools import cache
from pathlib import Path

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sondage.analysis.turns.facts import Outline
from sondage.history.index.summary import Session, SessionMap
from sondage.history.indexing.summarise import has_conversation, summarise
from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.core.model import LogError
from sondage.parsers.registry import FORMATS
from support.claude_log import ClaudeLog
from support.command import json_of
from support.databases import assert_all_sound
from support.gemini_log import GeminiLog
from support.line_logs import only_session
from support.mutating import change_bytes, change_records
from support.opencode_log import OpenCodeLog
from support.parsing import entries_of, read_whole
from support.samples import SAMPLES, files_under


def check_session(log, key):
    """What the parser gives must also get through analysis, and into the index and back."""
    out, turns = read_whole(log, key)
    assert_all_sound([(out, turns)])
    entries = entries_of(turns, out.info.id)
    if has_conversation(entries):
        whole = (*summarise(1, log, out, entries, lambda number: turns[number - 1], SessionMap()), Outline(entries))
        session, _, _ = msgspec.msgpack.decode(msgspec.msgpack.encode(whole), type=tuple[Session, SessionMap, Outline])
        assert session.id and session.turns == len(turns)


def check_home(home, agent):
    for log in FORMATS[agent].find(Home(home), LogFinder()):
        try:
            for key in FORMATS[agent].sessions_in(log):
                check_session(log, key)
        except LogError as refusal:
            assert str(refusal)


def eventful_claude(home):
    log = ClaudeLog(home).prompt("Plan it", permissionMode="plan").tool("ExitPlanMode", {"plan": "Prune."}, "Approved")
    log.refuse("rm -r build", "keep it").interrupt().prompt("<command-name>/model</command-name>")
    log.tool(
        "AskUserQuestion", {"questions": [{"question": "How?"}]}, "Done", toolUseResult={"answers": {"How?": "So"}}
    )
    log.tool("Task", {"prompt": "Look"}, "Seen", toolUseResult={"agentId": "a1"}).subagent("a1").prompt("Look")
    log.record("queue-operation", operation="enqueue", content="And this").record("queue-operation", operation="remove")
    log.reply([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Yes."}])
    log.record("attachment", attachment={"type": "queued_command", "prompt": "And this", "commandMode": "prompt"})
    log.record("system", subtype="compact_boundary").prompt("So far", isCompactSummary=True)
    log.prompt("One way", parentUuid="fork").reply("Done.").prompt("Another way", parentUuid="fork")
    log.record("summary", summary="Pruning", leafUuid=log.last_uuid).record("custom-title", customTitle="Pruning")


@cache
def sample_files(agent):
    samples = []
    for write in [*SAMPLES[agent].values(), *[eventful_claude] * (agent == "claude")]:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder))
            samples.append({path.relative_to(folder): data for path, data in files_under(Path(folder)).items()})
    return samples


@pytest.mark.parametrize("change", [change_records, change_bytes])
@pytest.mark.parametrize("agent", FORMATS)
@settings(phases=[Phase.generate])  # a seed cannot be shrunk
@given(random=st.randoms(use_true_random=True))
def test_a_changed_log_is_read_or_refused(agent, change, random):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in random.choice(sample_files(agent)).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        change(Path(folder), random, agent)
        check_home(Path(folder), agent)


def test_two_messages_with_one_id_do_not_share_an_anchor(home):
    log = OpenCodeLog().prompt("First").prompt("Second")
    log.messages[1][0] = log.messages[0][0]
    log.save(home, 2)
    first, second = entries_of(only_session(home, "opencode")[1])
    assert first.anchor != second.anchor


@pytest.mark.parametrize("blank", [" ", "\x07"])
def test_sessions_with_blank_ids_can_still_be_opened(home, blank):
    GeminiLog(home, session_id=blank).prompt("From Gemini")
    log = OpenCodeLog().prompt("From OpenCode")
    log.id = blank
    log.save(home, 1)
    texts = {json_of("extract", each["id"])["turns"][0]["text"] for each in json_of("list")["sessions"]}
    assert texts == {"From Gemini", "From OpenCode"}
