"""Search by meaning, with the real model. It is downloaded once, into pytest's cache folder."""

import os
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from sondage.app.context.config import Settings
from sondage.history.base.app_dirs import AppDirs
from sondage.history.base.errors import Abandoned, SondageError
from sondage.history.query.parse import parse_query
from sondage.history.search.lexical import search_words
from sondage.history.semantic import search as semantic
from sondage.history.sessions.scope import Scope
from support.claude_log import ClaudeLog
from support.command import fresh_cache, json_of, sondage

MODEL = Settings().semantic_model
QUESTION = "customers get billed two times"
ANSWER = "A repeated webhook makes us charge the same card twice."


@pytest.fixture(scope="session")
def hub_cache(pytestconfig):
    try:
        semantic.require_extra()
    except SondageError:
        pytest.skip("the semantic extra is not installed")
    return pytestconfig.cache.mkdir("huggingface")


@pytest.fixture
def embedded(hub_cache, monkeypatch):
    """The texts that the model is given from now on, queries aside."""
    from sondage.history.semantic.embedding import Embedder

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(hub_cache))
    texts, embed_all = [], Embedder.embed_all
    monkeypatch.setattr(Embedder, "embed_all", lambda self, some: texts.extend(some) or embed_all(self, some))
    return texts


@pytest.fixture
def log(home):
    log = ClaudeLog(home).prompt("Make the sidebar collapse on narrow screens")
    log.reply("It now folds away below 600 pixels.").prompt("What did you find in the payment logs?").reply(ANSWER)
    return log.shell("cat notes", "Customers get billed two times, says support.")


@pytest.fixture
def model_folder(embedded, hub_cache, scratch):
    from sondage.history.semantic.embedding import Embedder

    Embedder(MODEL)
    return shutil.copytree(next(hub_cache.glob("*/snapshots/*")), scratch / "model")


def hits(*query, mode="semantic"):
    semantic._loaded.clear()  # each command is a new process
    return [(hit["session"], hit["turn"]) for hit in json_of("search", *query, "--mode", mode)["hits"]]


def use_model(name):
    path = AppDirs.of_user().config
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"semantic_model = '{name}'\n")


def forbid_network(monkeypatch):
    attempts = []

    def refuse(*given, **_):
        attempts.append(given)
        raise OSError("no network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    return attempts


def test_a_paraphrase_finds_the_turn_and_only_dialogue_is_embedded(embedded, log):
    assert hits(QUESTION, mode="lexical") == [(log.id, 5)]
    found = hits(QUESTION)
    assert found[0] == (log.id, 4)
    assert not {(log.id, 1), (log.id, 2), (log.id, 5)} & set(found)
    assert len(embedded) == 4 and ANSWER in embedded
    assert hits("volcanic rock in Iceland") == []


def test_hybrid_has_the_hits_of_both_and_puts_first_what_both_found(embedded, log):
    log.prompt("So customers get billed two times?")
    found = hits(QUESTION, mode="hybrid")
    assert found[0] == (log.id, 6)
    assert {(log.id, 4), (log.id, 5)} <= set(found) and len(found) == len(set(found))


def test_scope_and_filters_apply(embedded, log, home):
    away = ClaudeLog(home, cwd="/src/mill", start="2026-06-01T09:00:00").prompt("People are invoiced twice over")
    assert hits(QUESTION, "--cwd", "/src/mill") == [(away.id, 1)]
    assert embedded == ["People are invoiced twice over"]
    assert hits(QUESTION, "from:agent") == [(log.id, 4)]
    assert hits(QUESTION, "since:2026-05-20") == [(away.id, 1)]
    assert hits(QUESTION, "--agent", "codex") == []


def test_the_end_of_a_long_turn_is_found(embedded, home):
    log = ClaudeLog(home).prompt("Report").reply("The sidebar folds on narrow screens. " * 400 + f"{ANSWER} " * 12)
    assert hits(QUESTION) == [(log.id, 2)]
    assert len(embedded) <= 6


def test_only_new_text_is_embedded_even_after_a_rebuild(embedded, log, home):
    hits(QUESTION)
    embedded.clear()
    log.prompt("Refund the duplicate payments")
    ClaudeLog(home).prompt(ANSWER)
    assert sondage("index", "--rebuild").code == 0
    assert hits("refunds for paying twice")[0] == (log.id, 6)
    assert embedded == ["Refund the duplicate payments"]


def test_progress_is_reported_and_abandoned_work_is_kept(embedded, home):
    log = ClaudeLog(home)
    for number in range(70):
        log.prompt(f"Prune the tree in row {number}")
    reports = []

    def give_up(done, total):
        if done:
            raise Abandoned

    def run(report):
        semantic._loaded.clear()
        cache = fresh_cache()
        semantic.search_by_meaning(
            cache,
            search_words(cache, parse_query("cut back branches in the orchard"), Scope()),
            None,
            "semantic",
            MODEL,
            report,
        )

    with pytest.raises(Abandoned):
        run(give_up)
    left = 70 - len(embedded)
    run(lambda *progress: reports.append(progress))
    assert 0 < left < 70 and len(embedded) == 70
    assert reports[0] == (0, left) and reports[-1] == (left, left) and len(reports) > 2


def test_a_running_explorer_sees_a_log_grow(embedded, home):
    log = ClaudeLog(home).prompt("Make the sidebar collapse on narrow screens")
    for expected in ([], [2]):
        cache = fresh_cache()
        search = semantic.search_by_meaning(
            cache,
            search_words(cache, parse_query(QUESTION), Scope()),
            None,
            "semantic",
            MODEL,
            lambda done, total: None,
        )
        assert [hit.turn for hit in search.best()] == expected
        log.reply(ANSWER)


def test_a_deleted_log_takes_its_vectors_with_it(embedded, log, home):
    ClaudeLog(home).prompt("Upgrade the compiler")
    hits(QUESTION)
    records = log.path.read_bytes()
    log.path.unlink()
    assert hits(QUESTION) == []
    embedded.clear()
    log.write(records)
    assert hits(QUESTION)[0] == (log.id, 4) and len(embedded) == 4


def test_damaged_vectors_are_made_again(embedded, log, scratch):
    before = hits(QUESTION)
    [path] = scratch.rglob("vectors/*.sqlite")
    path.write_bytes(b"rubbish" * 1000)
    assert hits(QUESTION) == before != []


def test_secrets_are_masked_before_embedding(embedded, home):
    ClaudeLog(home).prompt("Deploy with the key sk-ant-api03-" + "Qx7" * 30)
    hits("deployment credentials")
    assert len(embedded) == 1 and "Qx7" not in embedded[0]


def test_a_downloaded_model_and_a_folder_need_no_network_and_share_vectors(model_folder, embedded, log, monkeypatch):
    attempts = forbid_network(monkeypatch)
    assert hits(QUESTION)[0] == (log.id, 4)
    use_model(model_folder)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(model_folder / "nothing"))
    assert hits(QUESTION)[0] == (log.id, 4)
    assert (attempts, len(embedded)) == ([], 4)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("~/missing", "no such folder"), ("~", "needs tokenizer.json"), ("./model", "full path"), ("", "full path")],
)
def test_a_wrong_model_setting_names_the_cause(embedded, log, name, cause):
    use_model(name)
    outcome = sondage("search", QUESTION, "--mode", "semantic")
    assert outcome.code == 2 and cause in outcome.err


def test_broken_weights_name_their_folder(model_folder, log):
    next(model_folder.rglob("*.onnx")).write_bytes(b"version https://git-lfs")
    use_model(model_folder)
    outcome = sondage("search", QUESTION, "--mode", "semantic")
    assert outcome.code == 1 and f"cannot use the model in {model_folder}" in outcome.err


def test_a_failed_download_says_what_to_do(embedded, log, scratch, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(scratch / "empty"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    outcome = sondage("search", QUESTION, "--mode", "semantic")
    assert outcome.code == 1 and "cannot download" in outcome.err and "semantic_model" in outcome.err


def test_telemetry_is_off_before_the_runtime_loads(hub_cache):
    code = "import os, sys, sondage.history.semantic.embedding"
    code += "; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=environment) == "1 False\n"


def test_a_search_by_words_loads_none_of_the_extra(log):
    code = "import sys; from sondage.app.cli import run_command as run; run(['search', 'webhook'])"
    code += "; import sondage.history.semantic.search; print({'numpy', 'onnxruntime', 'tokenizers'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


def test_without_the_extra_the_message_installs_it_from_the_source_folder(log, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    outcome = sondage("search", QUESTION, "--mode", "hybrid")
    assert (outcome.code, outcome.out) == (1, "")
    assert 'pip install ".[semantic]"' in outcome.err and "sondage[" not in outcome.err
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert any(each.startswith("onnxruntime") for each in project["optional-dependencies"]["semantic"])
