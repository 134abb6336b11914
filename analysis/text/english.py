"""The one stemmer and the one stop list."""

from functools import lru_cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

# Words that say nothing of a topic. Contractions are cut at the apostrophe, as in the index.
_STOP_WORDS = """a about after again all already also an and any are as at be because been before but by can check
    could did do does doesn don done dont each for from get going good great had has have here how i if in into is isn
    it its just let like look looks make may me more my need needs no not now of okay on one only or other our out
    please really right see should so some still sure t than thanks that the their them then there these they think
    this those to too try us use using ve very want was way we well were what when where which while who why will with
    would yes you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_STEMMER = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer("english")).build()


@lru_cache(maxsize=1 << 15)
def stem_of(word: str) -> str:
    return "".join(_STEMMER.analyze(word))
