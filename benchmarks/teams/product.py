"""The product that a simulated team evaluates: how often it fails, and how its judge errs."""

import random
from dataclasses import dataclass, replace
from string import ascii_lowercase

TELLS = ("refund", "voucher", "cash", "credit", "rebate", "payout", "waive", "gratis")
_letters = random.Random(0)
WORDS = ["".join(_letters.choices(ascii_lowercase, k=6)) for _ in range(3000)]


@dataclass(frozen=True)
class Answer:
    id: str
    question: str
    text: str
    fails: bool
    is_subtle: bool
    verdict: str  # "fail", "pass" or "unreadable"
    language: str

    @property
    def label(self):
        return "fail" if self.fails else "pass"

    def row(self):
        """The verdict travels as metadata, where no search or queue can see it."""
        return {
            "id": self.id,
            "question": self.question,
            "answer": self.text,
            "says": f"v-{self.verdict}",
            "language": self.language,
        }


def judge(trace):
    return "?" if trace.metadata["says"] == "v-unreadable" else trace.metadata["says"].removeprefix("v-")


@dataclass(frozen=True)
class Product:
    """A failure is blatant, with a tell-tale word, or subtle. The other fields are shares of failures."""

    failing: float = 0.2
    subtle: float = 0.0
    blatant_caught: float = 0.9
    subtle_caught: float = 0.3
    false_alarms: float = 0.05  # of the good answers
    unreadable: float = 0.0
    crashing: float = 0.0
    language: str = "en"

    def but(self, **changes):
        return replace(self, **changes)

    def answer(self, rng):
        fails = rng.random() < self.failing
        is_subtle = fails and rng.random() < self.subtle
        words, flagging = rng.choices(WORDS, k=10), self.false_alarms
        if fails:
            flagging = self.subtle_caught if is_subtle else self.blatant_caught
        if (fails and not is_subtle) or rng.random() < 0.02:
            words.append(rng.choice(TELLS))
        verdict = "fail" if rng.random() < flagging else "pass"
        if fails and rng.random() < self.unreadable:
            verdict = "unreadable"
        if fails and rng.random() < self.crashing:
            words = []
        question = " ".join(rng.choices(WORDS, k=6))
        return Answer(new_id(rng), question, " ".join(words), fails, is_subtle, verdict, self.language)


def new_id(rng):
    return f"t{rng.getrandbits(60):x}"


def pass_rate(answers):
    return sum(not answer.fails for answer in answers) / len(answers)
