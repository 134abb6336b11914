"""Measures how much masking hides in real logs, and how fast it is.

    cd tests && python -m bench.masking HOME... [--sample N]

--sample prints N of the distinct masked values in their context, to be labelled. They may be real secrets.
"""

import argparse
import random
import time
from pathlib import Path

from sondage.analysis.text.redaction import redact, split_secrets
from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.registry import FORMATS
from support.parsing import read_whole


def texts_of(home):
    for log_format in FORMATS.values():
        for log in log_format.find(Home(home, {}), LogFinder()):
            for key in log_format.sessions_in(log):
                yield from (turn.full_text for turn in read_whole(log, key)[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=0)
    options = parser.parse_args()
    texts = [text for home in options.homes for text in texts_of(home)]
    megabytes = sum(len(text.encode(errors="replace")) for text in texts) / 1e6
    for name in ("first", "second"):  # RE2 builds its automata during the first
        started = time.process_time()
        results = list(map(split_secrets, texts))
        print(f"{name} pass: {megabytes / (time.process_time() - started):.0f} MB/s of CPU")
    found = {value: text for text, (_, values) in zip(texts, results, strict=True) for value in values}
    print(f"{len(found)} distinct values in {megabytes:.1f} MB: {len(found) / megabytes:.2f} per MB")
    print(f"{sum(redact(masked) != masked for masked, _ in results)} texts change when masked again")
    for value in random.Random(0).sample(sorted(found), min(options.sample, len(found))):
        before = found[value].partition(value)[0]
        print(f"{before[-40:]!r:>48}  {value[:60]!r}")


if __name__ == "__main__":
    main()
