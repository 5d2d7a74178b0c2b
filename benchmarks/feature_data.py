"""Seeded files for `features`: labelled conversations of about 3 KB, systems' outputs, and their matches."""

import json
import random
from itertools import accumulate, combinations
from string import ascii_lowercase

SYSTEMS = ("alder", "birch", "cedar", "elm", "fir")
FAILURE_RATE, SLIP_RATE = 0.25, 0.1


class Writer(random.Random):
    """Makes up text whose words follow Zipf's law."""

    def __init__(self, seed):
        super().__init__(seed)
        words = ["".join(self.choices(ascii_lowercase, k=self.randint(2, 9))) for _ in range(20_000)]
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        self.stream = self.choices(words, cum_weights=weights, k=1_000_000)

    def text(self, words):
        start = self.randrange(len(self.stream) - 2 * words)
        return " ".join(self.stream[start : start + self.randint(words // 2, words * 3 // 2)]) + "."

    def noisy(self, fails):
        return "fail" if fails != (self.random() < SLIP_RATE) else "pass"


def conversations(writer, name, size):
    """Rows with whether they fail. Each two share a group."""
    for n in range(size):
        fails = writer.random() < FAILURE_RATE
        answer = writer.text(120) + " We refund it." * (writer.noisy(fails) == "fail")
        turns = [writer.text(30), writer.text(100), writer.text(30), answer]
        row = {
            "id": f"{name}-{n}",
            "group": f"{name}-{n // 2}",
            "messages": [{"role": ("user", "assistant")[at % 2], "content": t} for at, t in enumerate(turns)],
            "context": [writer.text(80), writer.text(80)],
            "reference": writer.text(40),
            "topic": f"topic {writer.randrange(12)}",
            "time": f"2026-03-{writer.randint(1, 28):02}T12:00:00Z",
        }
        yield row, fails


def write_files(folder, size):
    """`size` labelled traces, as many unlabelled, and 2.5 times as many pairs, a tenth of them labelled.

    The entrants, one for each 200 traces, all meet one baseline on 400 questions.
    """
    writer = Writer(size)

    def write(name, rows):
        with (folder / f"{name}.jsonl").open("w") as lines:
            lines.writelines(json.dumps(row) + "\n" for row in rows)

    def vote(fails):
        return {"label": writer.noisy(fails), "reason": writer.text(12)}

    def match(question, a, b):
        winner = writer.choices(("model_a", "model_b", "tie"), (5, 4, 1))[0]
        return {"question_id": question, "model_a": a, "model_b": b, "winner": winner}

    def with_answers(question, a, b):
        return match(question, a, b) | {"answer_a": answers[a][question], "answer_b": answers[b][question]}

    labelled = list(conversations(writer, "labelled", size))
    write("labelled", (row | vote(fails) | {"verdict": writer.noisy(fails)} for row, fails in labelled))
    others = ((row["id"], fails, name) for row, fails in labelled[: size // 4] for name in ("bo", "cy", "di"))
    write("votes", ({"id": id_, "annotator": name} | vote(fails) for id_, fails, name in others))
    write("production", (row for row, _ in conversations(writer, "production", size)))
    asked = {f"q{n}": {"question": writer.text(30), "reference": writer.text(40)} for n in range(size // 4)}
    answers = {system: {id_: writer.text(120) for id_ in asked} for system in SYSTEMS}
    for system, own in answers.items():
        write(system, ({"id": id_, "answer": own[id_]} | row for id_, row in asked.items()))
    pairs = [(question, *two) for question in asked for two in combinations(SYSTEMS, 2)]
    write("matches", (with_answers(*pair) for pair in pairs))
    chosen = writer.sample(pairs, len(pairs) // 10)
    write("choices", (match(*pair) | {"labeller": name} for pair in chosen for name in ("ann", "bo")))
    entrants = [f"system {n}" for n in range(size // 200)]
    answers |= {system: {id_: writer.text(40) for id_ in list(asked)[:400]} for system in entrants}
    write("entrants", (with_answers(id_, SYSTEMS[0], each) for each in entrants for id_ in answers[each]))
