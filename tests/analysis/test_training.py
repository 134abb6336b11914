"""The script that fits the detector, and the accuracy of what it shipped."""

import pytest

from sondage.analysis.cues.weights import fitted_weights
from sondage.analysis.signals.verdicts import verdict
from training.rows import invented_rows, labelled_rows


@pytest.mark.parametrize(("kind", "least"), [("correction", 0.65), ("confusion", 0.55)])
def test_accuracy_on_the_labelled_logs(corpus, kind, least):
    """The weights have seen these logs, so this only shows that they still match the code."""
    rows = labelled_rows(corpus / "labelled", corpus / "labelled")
    scored = [row for row in rows if row.kind == kind and row.key and row.label != "unsure"]
    results = [(row.label == kind, bool(verdict(kind, row.evidence))) for row in scored]
    hits = results.count((True, True))
    assert 2 * hits / (2 * hits + results.count((True, False)) + results.count((False, True))) >= least


def test_training_sees_what_the_product_weighs():
    weights = fitted_weights()["correction"]
    for row in (row for row in invented_rows() if row.label == "correction" and row.evidence.words.weight > 0):
        terms = [(*name.split(" ", 1), value) for name, value in row.features.items() if not name.startswith("cues")]
        total = sum(getattr(weights, field).get(term, 0) * value for field, term, value in terms)
        assert total == pytest.approx(row.evidence.words.weight + row.evidence.response.weight, abs=0.011)


def test_a_word_that_few_owners_use_gets_no_weight():
    fit = pytest.importorskip("training.fit", reason="needs the train group").fit
    rows = [row for row in invented_rows() if row.kind == "confusion"]
    for word, owners in (("private", "ab"), ("common", "abc")):
        rows += [rows[0]._replace(owner=owner, features={f"words {word}": 1.0}) for owner in owners]
    words = fit("confusion", rows).words
    assert "private" not in words and words["common"] > 0
