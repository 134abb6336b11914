"""Measures recall@10 of each search mode on paraphrased questions.

    python tests/bench/recall.py HOME... [--questions FILE] [--model NAME] [--cache DIR]

Each question names the turn that answers it, by session id and log line. Those in recall_questions.tsv are
model-labelled.
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

from sondage.app.context.config import Settings
from sondage.history.base.app_dirs import AppDirs
from sondage.history.indexing.refresh import refresh
from sondage.history.query.parse import parse_query
from sondage.history.search.lexical import search_words
from sondage.history.semantic.search import search_by_meaning
from sondage.history.sessions.cache import SessionCache
from sondage.history.sessions.scope import Scope
from sondage.history.sources.homes import Homes

TOP = 10
# A name, the mode, --any, and a filter. Lexical search also ranks tool output, so it gets a run on dialogue alone.
RUNS = (
    ("lexical", "lexical", False, ""),
    ("lexical --any", "lexical", True, ""),
    ("lexical --any, dialogue only", "lexical", True, " from:human from:agent"),
    ("semantic", "semantic", False, ""),
    ("hybrid", "hybrid", False, ""),
    ("hybrid --any", "hybrid", True, ""),
)


def read_questions(cache, path):
    """Each question with its session and the identities of its answer, which copies in resumed logs share."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        session = cache.catalog.find(row["session"])
        answers = {entry.identity for entry in cache.outline(session).entries if entry.line == int(row["line"])}
        if not answers:
            raise SystemExit(f"{row['session']} has no turn on line {row['line']}.")
        yield row["question"], session, answers


def best_hits(cache, text, mode, any_word, model):
    search = search_words(cache, parse_query(text, any_word), Scope())
    if mode != "lexical":
        search = search_by_meaning(cache, search, mode, model, lambda done, total: None)
    return search.best(TOP)


def measure(cache, questions, model):
    started = time.perf_counter()
    best_hits(cache, "warm up", "semantic", False, model)
    print(f"{len(questions)} questions, {len(cache.catalog.sessions)} sessions.", end=" ")
    print(f"The first search by meaning took {time.perf_counter() - started:.1f} s.")
    print(f"{'':30}{'the turn':>14}{'its session':>14}{'a search':>11}")
    for name, mode, any_word, filters in RUNS:
        turns = sessions = seconds = 0
        for question, session, answers in questions:
            started = time.perf_counter()
            hits = best_hits(cache, question + filters, mode, any_word, model)
            seconds += time.perf_counter() - started
            found = any(cache.outline(hit.session).entries[hit.turn - 1].identity in answers for hit in hits)
            turns += found
            sessions += found or any(cache.catalog.root(hit.session) is session for hit in hits)
        shares = "".join(f"{f'{count / len(questions):.2f} ({count})':>14}" for count in (turns, sessions))
        print(f"{name:30}{shares}{seconds / len(questions) * 1000:8.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("homes", metavar="HOME", nargs="+", type=Path)
    parser.add_argument("--questions", type=Path, default=Path(__file__).with_name("recall_questions.tsv"))
    parser.add_argument("--model", default=Settings().semantic_model)
    parser.add_argument("--cache", type=Path, help="keep the index and the vectors here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        places = AppDirs.inside((options.cache or Path(scratch)).absolute())
        cache = SessionCache(Homes.of_homes(places, options.homes))
        refresh(cache.homes)
        cache.reload()
        measure(cache, list(read_questions(cache, options.questions)), options.model)


if __name__ == "__main__":
    main()
