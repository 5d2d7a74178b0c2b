"""Ranks unlabelled traces by how much more they resemble the known failures than the known passes."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from workbench.core.labels import Scope
from workbench.core.traces import Trace

_LONGEST_TEXT = 2000  # characters read of each field
_LONGEST_CONVERSATION = 6000  # of all that one side says
_LONGEST_SOURCES = 50_000  # in which a word is looked up
_NOVELTY_WEIGHT = 0.1  # of one standard deviation, beside word vectors of length 1
_WORDS = HashingVectorizer(n_features=2**15, ngram_range=(1, 2), alternate_sign=False, norm=None)


class _Texts(NamedTuple):
    judged: str
    asked: str
    reference: str
    context: str


class _Measures(NamedTuple):
    counts: list[Any]  # of the words in each of the texts
    novelty: list[list[float]]


class Pool:
    """Candidates, turned into features once, so that ranking them again after new labels is quick."""

    def __init__(self, candidates: Sequence[Trace], scope: Scope) -> None:
        self.ids, self._scope = [trace.id for trace in candidates], scope
        measures = self._measured(candidates)
        self._weights = TfidfTransformer(sublinear_tf=True).fit(sparse.vstack(measures.counts[:2]))
        self._scaler = StandardScaler().fit(measures.novelty)
        self._features = self._features_of(measures)

    def ranked(self, failures: Sequence[Trace], passes: Sequence[Trace]) -> list[str]:
        """The likeliest failures first; with no failure to go by, the pool's own order."""
        if not failures:
            return self.ids
        known = self._features_of(self._measured([*failures, *passes]))
        if passes:
            model = LogisticRegression(class_weight="balanced", solver="liblinear", dual=True, random_state=0)
            is_failure = np.arange(known.shape[0]) < len(failures)
            scores = model.fit(known, is_failure).decision_function(self._features)
        else:
            scores = self._features @ np.asarray(known.mean(axis=0)).ravel()
        return [self.ids[index] for index in np.argsort(-scores, kind="stable")]

    def _measured(self, traces: Sequence[Trace]) -> _Measures:
        texts = [_texts(trace, self._scope) for trace in traces]
        counts = [_WORDS.transform(field) for field in zip(*texts, strict=True)]
        return _Measures(counts, [novelty(trace, self._scope) for trace in traces])

    def _features_of(self, measures: _Measures) -> Any:
        """The words judged and asked, what the judged text shares with each other one, and its novelty."""
        judged, *others = map(self._weights.transform, measures.counts)
        shared = np.hstack([judged.multiply(other).sum(axis=1).reshape(-1, 1) for other in others])
        new = _NOVELTY_WEIGHT * self._scaler.transform(measures.novelty)
        return sparse.hstack([judged, 0.5 * others[0], np.sqrt(shared), new], format="csr")


def novelty(trace: Trace, scope: Scope) -> list[float]:
    """The judged text's length, and the count and share of its words that are nowhere else in the trace.

    A claim that no passage or tool supports tends to bring words of its own, whatever it is about.
    """
    judged, rest = _judged_and_rest(trace, scope)
    text = " ".join(judged)
    sources = " ".join([*trace.references, *trace.context, *rest, trace.system])[:_LONGEST_SOURCES].casefold()
    words = set(re.findall(r"\w+", _within(judged, _LONGEST_CONVERSATION).casefold()))
    new = sum(word not in sources for word in words)
    return [np.log1p(len(text)), np.log1p(new), new / max(len(words), 1)]


def _judged_and_rest(trace: Trace, scope: Scope) -> tuple[list[str], list[str]]:
    if scope is Scope.ANSWER:
        return [trace.answer or ""], [trace.question, *(turn.text for turn in trace.tools + trace.history)]
    own = ("assistant", "tool_call")
    messages = trace.messages
    return [m.text for m in messages if m.role in own], [m.text for m in messages if m.role not in own]


def _texts(trace: Trace, scope: Scope) -> _Texts:
    reference, context = trace.reference[:_LONGEST_TEXT], " ".join(trace.context)[:_LONGEST_TEXT]
    if scope is Scope.ANSWER:
        return _Texts(
            (trace.answer or "")[:_LONGEST_TEXT], trace.question[:_LONGEST_TEXT], reference, context
        )

    def said_by(*roles: str) -> str:
        return _within([m.text for m in trace.messages if m.role in roles], _LONGEST_CONVERSATION)

    judged = said_by("assistant", "tool_call", "tool_error")
    return _Texts(judged, said_by("user"), reference, context or said_by("tool_result"))


def _within(texts: Sequence[str], limit: int) -> str:
    """Join the texts. If they are too long, each gets an equal share, so that the late turns count too."""
    joined = " ".join(texts)
    if len(joined) <= limit:
        return joined
    return " ".join(text[: max(limit // len(texts), 1)] for text in texts)
