"""Measures how often a half-remembered question lands on the right turn, and fits the ranking's weights.

    cd tests && python -m bench.questions QUESTIONS.tsv... --homes FOLDER [--owners A,B | --without A,B]
                                          [--mode hybrid] [--mcp] [--fit]

FOLDER holds a home for each project, named OWNER+PROJECT. A table has the columns question, file (within a home) and
lines (of the turns that answer it). Set SONDAGE_DIR to a scratch folder.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import msgspec
import numpy as np

from sondage.app.answers.search import search_turns
from sondage.app.context.run import Options, Run
from sondage.app.mcp import tools
from sondage.history.index.term_documents import split_key
from sondage.history.query.parse import parse_query
from sondage.history.search.ranking import Clues, Ranking
from sondage.history.search.turn_query import TurnQuery
from sondage.history.sessions.scope import Scope


def questions_by_home(arguments):
    homes = [home for home in sorted(arguments.homes.glob("*+*")) if is_wanted(home.name.split("+")[0], arguments)]
    found = defaultdict(list)
    for table in arguments.tables:
        with table.open(newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                for home in (home for home in homes if (home / row["file"]).exists()):
                    right = {(str(home.resolve() / row["file"]), int(line)) for line in row["lines"].split(",")}
                    found[home].append((row["question"], right))
    return found


def is_wanted(owner, arguments):
    return owner in arguments.owners.split(",") if arguments.owners else owner not in arguments.without.split(",")


def place(history, session, number):
    return session.path, history.cache.turn(session, number).line


def rank_of(history, question, right, mode):
    hits = search_turns(history, Scope(), question, mode).best(10)
    return next((rank for rank, hit in enumerate(hits, 1) if place(history, hit.session, hit.turn) in right), 99)


def mcp_reply(history, question, right):
    """Whether a turn whose words the reply shows is a right one, and the reply's size."""
    reply = tools.search(history, Scope(), question)
    shown = [history.place(hit["address"]) for hit in reply["hits"]]
    shown += [
        (session, hit["prompt_turn"])
        for (session, _), hit in zip(shown, reply["hits"], strict=True)
        if "prompt_turn" in hit
    ]
    return any(place(history, *each) in right for each in shown), len(msgspec.json.encode(reply))


def examples(history, question, right):
    cache, vocabulary = history.cache, history.cache.vocabulary()
    asked = TurnQuery(vocabulary, parse_query(question), Scope(), None, eager=False)
    evidence = Ranking(vocabulary, cache.catalog, asked).evidence()
    turns = [(cache.catalog.by_sid.get(sid), number) for sid, number in map(split_key, evidence)]
    is_right = [bool(session) and place(history, session, number) in right for session, number in turns]
    return np.array(list(evidence.values())), np.array(is_right)


def fitted(cases, penalty=0.002):
    """The weights that make a right turn likeliest, when turns are drawn by the softmax of their scores."""
    cases = [(evidence, is_right) for evidence, is_right in cases if is_right.any()]
    weights, speed = np.zeros(len(Clues._fields)), 0
    for _ in range(600):
        slope = -penalty * weights
        for evidence, is_right in cases:
            odds = np.exp(evidence @ weights)
            slope += (odds * is_right / odds[is_right].sum() - odds / odds.sum()) @ evidence / len(cases)
        speed = 0.9 * speed + slope
        weights += 0.5 * speed
    return Clues(*weights.round(1).tolist())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--homes", type=Path, required=True)
    parser.add_argument("--owners", default="")
    parser.add_argument("--without", default="")
    parser.add_argument("--mode", default="lexical")
    parser.add_argument("--mcp", action="store_true")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    results = []
    for home, questions in questions_by_home(arguments).items():
        history = Run(Options(home_folders=(home,))).history
        for question, right in questions:
            if arguments.fit or arguments.mcp:
                results.append((examples if arguments.fit else mcp_reply)(history, question, right))
            else:
                results.append(rank_of(history, question, right, arguments.mode))
    print(len(results), "questions:", end=" ")
    if arguments.fit:
        print(fitted(results))
    elif arguments.mcp:
        found, sizes = zip(*results, strict=True)
        print(f"{mean(found):.2f} in one reply, of {median(sizes):,.0f} bytes at the median and {max(sizes):,} at most")
    else:
        print("; ".join(f"top {top} {mean(rank <= top for rank in results):.2f}" for top in (1, 3, 10)))


if __name__ == "__main__":
    main()
