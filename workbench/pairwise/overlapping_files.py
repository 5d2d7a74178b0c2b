"""Joining several files of matches, so that a match which is in two of them counts once.

The rows of one file all count. Two files hold the same votes if they agree wherever they have the same
systems on the same question. Files that often disagree there hold separate votes.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.pairwise.matches import Match

_NEARLY_ALL = 0.9  # files that agree this often may be two versions of one
_LEAST_RUN, _LEAST_CHANGES = 20, 12  # a run of rows so long and so varied does not come twice by chance
_SAY_WHOSE = "If they hold separate votes, say whose in a `labeller` column, or put them in one file."


class _Vote(NamedTuple):
    ballot: Hashable  # what was voted on, and by whom
    score: float | None


class _File:
    def __init__(self, name: str, matches: Sequence[Match]) -> None:
        self.name, self.matches = name, matches
        self.repeats: set[int] = set()  # the rows that an earlier file has
        self.has_order = any(match.a_first for match in matches)
        self.has_judges = any(match.judge for match in matches)
        self.has_answers = any(match.answer_a for match in matches)
        self.without_question = [row for row, match in enumerate(matches) if not match.question_id]
        self.by_meeting: defaultdict[Hashable, list[int]] = defaultdict(list)
        for row, match in enumerate(matches):
            if match.question_id:
                self.by_meeting[match.question_id, *sorted((match.model_a, match.model_b))].append(row)

    def vote(self, row: int, other: "_File") -> _Vote:
        """A row, without whatever the other file does not record."""
        match = self.matches[row]
        if not (self.has_order and other.has_order) and match.model_a > match.model_b:
            match = match.swapped()
        ballot = [match.question_id, match.model_a, match.model_b]
        if self.has_judges and other.has_judges:
            ballot.append(match.judge)
        if self.has_answers and other.has_answers:  # formats differ in their line ends
            ballot += ["".join((answer or "").split()) for answer in (match.answer_a, match.answer_b)]
        return _Vote(hash(tuple(ballot)), None if match.score_a is None else round(match.score_a, 6))


def without_repeats(by_name: Mapping[str, Sequence[Match]]) -> list[Match]:
    """The files' matches, less those that repeat an earlier file's. Where that is unclear, it refuses."""
    if len(by_name) == 1:
        return list(*by_name.values())
    files = [_File(name, matches) for name, matches in by_name.items()]
    for earlier, later in combinations(files, 2):
        _refuse_overlap_without_questions(earlier, later)
        later.repeats |= _repeated_rows(earlier, later)
    return [match for file in files for row, match in enumerate(file.matches) if row not in file.repeats]


def _repeated_rows(earlier: _File, later: _File) -> set[int]:
    meetings = earlier.by_meeting.keys() & later.by_meeting.keys()
    known = [earlier.vote(row, later) for meeting in meetings for row in earlier.by_meeting[meeting]]
    given = {row: later.vote(row, earlier) for meeting in meetings for row in later.by_meeting[meeting]}
    shared = Counter(vote.ballot for vote in known) & Counter(vote.ballot for vote in given.values())
    unpaired, repeats = Counter(known), set()
    for row, vote in given.items():
        if unpaired[vote]:
            unpaired[vote] -= 1
            repeats.add(row)
    if len(repeats) == shared.total():
        return repeats
    if len(repeats) >= _NEARLY_ALL * shared.total():
        raise WorkbenchError(
            f"{earlier.name} and {later.name} agree on {len(repeats):,} of the {shared.total():,} matches "
            f"that they share. If one corrects the other, leave the older out. {_SAY_WHOSE}"
        )
    return set()


def _refuse_overlap_without_questions(earlier: _File, later: _File) -> None:
    """Nothing names such a row, so only the whole file or a run of its rows can be recognised."""
    if not (earlier.without_question and later.without_question):
        return
    letters: dict[_Vote, str] = {}  # so that a run of rows can be searched for as a text
    one, other = (
        "".join(letters.setdefault(file.vote(row, rival), chr(len(letters))) for row in file.without_question)
        for file, rival in ((earlier, later), (later, earlier))
    )
    if sorted(one) == sorted(other) or _runs_into(one, other) or _runs_into(other, one):
        raise WorkbenchError(
            f"{earlier.name} and {later.name} seem to hold the same matches. Leave one out, or add a "
            f"`question_id` column, so that each match counts once. {_SAY_WHOSE}"
        )


def _runs_into(one: str, other: str) -> bool:
    """Whether `other` starts within `one`, and they agree from there until either ends."""
    start = one.find(other[:_LEAST_RUN]) if len(other) >= _LEAST_RUN else -1
    while start >= 0:
        run = one[start : start + len(other)]
        if other.startswith(run):
            return sum(a != b for a, b in pairwise(run)) >= _LEAST_CHANGES
        start = one.find(other[:_LEAST_RUN], start + 1)
    return False
