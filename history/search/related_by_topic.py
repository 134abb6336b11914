"""Which sessions talk about the same things as a given one, by the words that set its dialogue apart."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import log

from ...analysis.text.english import FILLER_WORDS
from ...analysis.text.redaction import MASK, presentable
from ..index.summary import DIALOGUE, PROMPT, Session
from ..index.term_queries import all_of, phrase, tagged
from ..index.tokenizer import terms_of, unspaced_run
from ..index.vocabulary import Vocabulary
from ..sessions.cache import SessionCache

_TURNS_READ = 20  # prompts, and as many replies
_CHARACTERS_READ = 2000  # of each
_TITLE, _PROMPT = 3, 2  # how many times over their words count
_CANDIDATES, _KEYWORDS = 32, 16
_FEWEST_SHARED = 2


def on_same_topic(
    cache: SessionCache, session: Session, roots: Mapping[int, Session]
) -> dict[Session, tuple[float, list[str]]]:
    """A likeness from 0 to 1 and the shared words, most telling first. `roots` has each sid's main session."""
    terms = cache.vocabulary()
    if terms is None:
        return {}
    own_root, population = cache.catalog.root(session), len(set(roots.values()))
    said = {word: 1 + log(count) for word, count in _words_of(cache, session).items()}
    documents = terms.searcher.num_docs + 1
    promise = {word: weight * log(documents / (terms.frequency(word) or documents)) for word, weight in said.items()}
    mentions = {word: _mentions(terms, word, roots) for word in _best(promise, _CANDIDATES)}
    weights = {word: said[word] * log((population + 1) / max(len(found), 2)) for word, found in mentions.items()}
    keywords = _best(weights, _KEYWORDS)
    whole = sum(weights[word] for word in keywords)
    lengths: Counter[Session] = Counter()
    for sid, root in roots.items():
        lengths[root] += cache.catalog.by_sid[sid].turns if sid in cache.catalog.by_sid else 0
    usual = lengths.total() / population
    shared: dict[Session, dict[str, float]] = defaultdict(dict)
    for word in keywords if whole else ():
        for other, count in mentions[word].items():
            # As in BM25: repeats add ever less, and a long session mentions everything once.
            shared[other][word] = weights[word] / whole * count / (count + 0.4 + 0.6 * lengths[other] / usual)
    return {
        other: (sum(words.values()), _best(words, _KEYWORDS))
        for other, words in shared.items()
        if other is not own_root and len(words) >= _FEWEST_SHARED
    }


def _words_of(cache: SessionCache, session: Session) -> Counter[str]:
    """From turns spread over the whole session. They are masked, since the words are shown as a reason."""
    kinds = cache.session_map(session).kinds
    texts = [session.title] * _TITLE
    for kind, repeats in ((PROMPT, _PROMPT), (DIALOGUE, 1)):
        numbers = [number for number, each in enumerate(kinds, 1) if each == kind]
        for number in numbers[:: len(numbers) // _TURNS_READ + 1]:
            if turn := cache.turn(session, number):
                texts += [presentable(turn.text)[:_CHARACTERS_READ]] * repeats
    words = Counter(terms_of("\n".join(texts).replace(MASK, " ")))
    return Counter({word: count for word, count in words.items() if _is_telling(word)})


def _is_telling(word: str) -> bool:
    if len(word) == 1:
        return bool(unspaced_run().match(word))
    return len(word) > 2 and word[0].isalpha() and word not in FILLER_WORDS and sum(map(str.isdigit, word)) <= 2


def _mentions(terms: Vocabulary, word: str, roots: Mapping[int, Session]) -> dict[Session, int]:
    """How many turns of dialogue hold a word, in each main session and its subagents."""
    counts: dict[Session, int] = defaultdict(int)
    for sid, count in terms.count_by_session(all_of(phrase([word]), tagged("human", "agent")), len(roots)).items():
        if root := roots.get(sid):
            counts[root] += count
    return counts


def _best(weights: Mapping[str, float], count: int) -> list[str]:
    return sorted(weights, key=lambda word: (-weights[word], word))[:count]
