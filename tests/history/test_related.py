import pytest

from sondage.app.answers.related import related_sessions
from sondage.app.context.run import Run
from sondage.history.sessions.scope import Scope
from support.claude_log import ClaudeLog
from support.command import fresh_cache, json_of, sondage, text_of

OTHER_WORK = ("Translate the welcome banner", "Upgrade the compiler", "Rename invoice columns", "Shrink docker images")


@pytest.fixture(autouse=True)
def unrelated(home):
    for number, prompt in enumerate(OTHER_WORK * 3):
        ClaudeLog(home).prompt(prompt).read("/src/orchard/README.md").edit(f"/src/orchard/part{number}.py")


def reasons(log, *options):
    return {each["id"]: each["reason"] for each in json_of("related", log.id, *options)["sessions"]}


def about_pruning(home, **where):
    log = ClaudeLog(home, **where).prompt("The pruning scheduler starves espalier trees")
    return log.reply("The scheduler skips espalier rows while pruning.")


def test_the_same_files_relate_sessions_and_everyday_files_do_not(home):
    one = ClaudeLog(home).prompt("Alpha").read("/src/orchard/README.md").edit("/src/orchard/jobs/prune.py")
    two = ClaudeLog(home).prompt("Beta").edit("/src/orchard/jobs/prune.py")
    assert reasons(one) == {two.id: "files: jobs/prune.py"}
    assert "files: jobs/prune.py" in text_of("related", one.id)


def test_a_worktree_holds_the_same_files(home):
    one = ClaudeLog(home).prompt("Alpha").edit("/src/orchard/jobs/prune.py")
    tree = "/src/orchard/.claude/worktrees/spring"
    two = ClaudeLog(home, cwd=tree).prompt("Beta").edit(f"{tree}/jobs/prune.py")
    assert reasons(one) == {two.id: "files: jobs/prune.py"}


def test_the_same_topic_relates_sessions_and_files_as_well_rank_higher(home):
    one, both = (about_pruning(home).edit("/src/orchard/jobs/prune.py") for _ in range(2))
    topic = about_pruning(home, start="2026-06-01T09:00:00")
    found = reasons(one)
    assert list(found) == [both.id, topic.id]
    assert found[topic.id].startswith("topic: ") and "espalier" in found[topic.id]
    cut = json_of("related", one.id, "--limit", 1)
    assert (len(cut["sessions"]), cut["total"], cut["truncated"]) == (1, 2, True)
    assert list(reasons(one, "--since", "2026-05-20")) == [topic.id]


def test_other_projects_need_global_and_never_share_files(home):
    one = about_pruning(home).edit("/src/orchard/main.py")
    away = about_pruning(home, cwd="/src/mill").edit("/src/mill/main.py")
    assert reasons(one) == {}
    assert "--global" in text_of("related", one.id)
    assert reasons(one, "--global")[away.id].startswith("topic: ")


def test_a_subagents_work_counts_for_its_parent_and_family_is_left_out(home):
    one, two = ClaudeLog(home).prompt("Alpha"), ClaudeLog(home).prompt("Beta")
    child = one.subagent("a1").prompt("Gamma").edit("/src/orchard/jobs/prune.py")
    two.subagent("b2").prompt("Delta").edit("/src/orchard/jobs/prune.py")
    assert list(reasons(one)) == list(reasons(child)) == [two.id]


def test_a_shared_secret_is_never_the_reason(home):
    one, two = (about_pruning(home).prompt("Log in with password=zanzibarquokka") for _ in range(2))
    cache = fresh_cache()
    [(session, reason)] = related_sessions(Run().history, Scope(), cache.catalog.find(one.id))
    assert session.id == two.id and "zanzibar" not in reason


def test_an_unknown_session_is_wrong_usage():
    outcome = sondage("related", "nothing-like-it")
    assert outcome.code == 2 and "No session matches" in outcome.err
