"""Which group a note belongs in: the one whose notes use the same words."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from workbench.core.text import words_of


def ranked_groups(texts: Sequence[str], examples: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Rank the groups for each text, by the cosine to the centroid of each group's TF-IDF vectors.

    `examples` are each group's notes, and its name counts as one more. Ties keep the order of `examples`.
    """
    names = list(examples)
    known = [text for name in names for text in (name, *examples[name])]
    if not texts or not any(map(words_of, known)):
        return [names for _ in texts]
    vectorizer = TfidfVectorizer(
        tokenizer=words_of, token_pattern=None, strip_accents="unicode", ngram_range=(1, 2), sublinear_tf=True
    )
    vectors = vectorizer.fit_transform(known)
    owners = np.repeat(np.arange(len(names)), [1 + len(examples[name]) for name in names])
    membership = sparse.csr_array((np.ones(len(known)), (owners, np.arange(len(known)))))
    cosines = (vectorizer.transform(texts) @ normalize(membership @ vectors).T).toarray()
    return [[names[at] for at in order] for order in np.argsort(-cosines, axis=1, kind="stable")]
