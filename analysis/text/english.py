"""The one stemmer and the one stop list."""

from functools import lru_cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

# Words that say nothing of a topic. Contractions are cut at the apostrophe, as in the index.
_STOP_WORDS = """a about actually after again all already also an and any anything are aren as at be because been
    before being but by can cant could couldn d did didn didnt do does doesn doesnt doing don dont each else ever for
    from get going got had has hasn have haven here how i if in into is isn it its just let like ll m may me my no not
    now of okay on or our please re really s should shouldn so some something still t than thanks that the their them
    then there these they thing this those to too up us ve very was wasn we were weren what whats when where whether
    which while who why will with won would wouldn yes you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
# These may be what a question is about, but two remarks that share them are not alike for it.
_SMALL_TALK = """check done good great look looks make more need needs one only other out right see sure think try use
    using want way well"""
FILLER_WORDS = STOP_WORDS | frozenset(_SMALL_TALK.split())
_STEMMER = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer("english")).build()


@lru_cache(maxsize=1 << 15)
def stem_of(word: str) -> str:
    return "".join(_STEMMER.analyze(word))
