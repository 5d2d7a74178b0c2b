"""Ranks unlabelled traces by how much more they resemble the known failures than the known passes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from workbench.core.traces import Trace

_LONGEST_TEXT = 2000  # characters read of each field
_WORDS = HashingVectorizer(n_features=2**15, ngram_range=(1, 2), alternate_sign=False, norm=None)


class Pool:
    """Candidates, turned into features once, so that ranking them again after new labels is quick."""

    def __init__(self, candidates: Sequence[Trace]) -> None:
        self.ids = [trace.id for trace in candidates]
        counts = _counts(candidates)
        self._weights = TfidfTransformer(sublinear_tf=True).fit(sparse.vstack(counts[:2]))
        self._features = self._features_of(counts)

    def ranked(self, failures: Sequence[Trace], passes: Sequence[Trace]) -> list[str]:
        """The likeliest failures first; with no failure to go by, the pool's own order."""
        if not failures:
            return self.ids
        known = self._features_of(_counts([*failures, *passes]))
        if passes:
            model = LogisticRegression(class_weight="balanced", solver="liblinear", dual=True, random_state=0)
            is_failure = np.arange(known.shape[0]) < len(failures)
            scores = model.fit(known, is_failure).decision_function(self._features)
        else:
            scores = self._features @ np.asarray(known.mean(axis=0)).ravel()
        return [self.ids[index] for index in np.argsort(-scores, kind="stable")]

    def _features_of(self, counts: list[Any]) -> Any:
        """The words of the answer and the question, and how much the answer shares with each other field."""
        answer, *others = map(self._weights.transform, counts)
        shared = np.hstack([answer.multiply(other).sum(axis=1).reshape(-1, 1) for other in others])
        return sparse.hstack([answer, 0.5 * others[0], np.sqrt(shared)], format="csr")


def _counts(traces: Sequence[Trace]) -> list[Any]:
    fields = [(t.answer or "", t.question, t.reference, " ".join(t.context)) for t in traces]
    return [_WORDS.transform(text[:_LONGEST_TEXT] for text in texts) for texts in zip(*fields, strict=True)]
