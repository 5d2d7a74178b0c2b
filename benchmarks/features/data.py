"""Seeded files: chats of about 4 KB, agents' runs of about 5 KB with notes, systems' outputs and matches."""

import json
import random
from itertools import accumulate, combinations
from pathlib import Path
from string import ascii_lowercase

from tests.support.mock_model import FAILS

SYSTEMS = ("alder", "birch", "cedar", "elm", "fir")
FAILURE_RATE, SLIP_RATE, CHANGED_IN_RELEASE = 0.25, 0.1, 0.3
NOTE_GROUPS = 30
TEMPLATE = "Does the agent give up too soon? Answer Pass or Fail.\n\n{{ steps }}"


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

    def answer(self, fails):
        """One that a rule and the mock model can judge, with some slips."""
        return self.text(120) + f" We refund {FAILS} goods." * (self.noisy(fails) == "fail")

    def vote(self, fails):
        return {"label": self.noisy(fails), "reason": self.text(12)}

    def risk(self, fails):
        return {"risk": round(self.betavariate(2 + 3 * fails, 5 - 3 * fails), 4)}


def write(name, rows):
    with Path(f"{name}.jsonl").open("w") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows)


def chats(writer, name, size, month):
    """Rows with whether they fail. Each two share a group."""
    for n in range(size):
        fails = writer.random() < FAILURE_RATE
        turns = [writer.text(30), writer.text(100), writer.text(30), writer.answer(fails)]
        row = {
            "id": f"{name}-{n}",
            "group": f"{name}-{n // 2}",
            "messages": [{"role": ("user", "assistant")[at % 2], "content": t} for at, t in enumerate(turns)],
            "context": [writer.text(80), writer.text(80)],
            "reference": writer.text(40),
            "topic": f"topic {writer.randrange(12)}",
            "time": f"2026-{month:02}-{writer.randint(1, 28):02}T12:00:00Z",
        }
        yield row, fails


def released(writer, row):
    """The same task, as the next release answers it a month later."""
    *before, answer = row["messages"]
    if writer.random() < CHANGED_IN_RELEASE:
        answer = answer | {"content": writer.answer(writer.random() < FAILURE_RATE)}
    time = row["time"].replace("2026-03", "2026-04")
    return row | {"id": f"release-{row['id']}", "messages": [*before, answer], "time": time}


def write_chats(size):
    """`size` chats with labels for two failure modes, and two batches as large that answer the same tasks."""
    writer = Writer(size)
    labelled = list(chats(writer, "labelled", size, month=2))
    production = list(chats(writer, "production", size, month=3))
    write(
        "labelled", (row | writer.vote(fails) | {"verdict": writer.noisy(fails)} for row, fails in labelled)
    )
    others = ((row["id"], fails, name) for row, fails in labelled[: size // 4] for name in ("bo", "cy", "di"))
    write("votes", ({"id": id_, "annotator": name} | writer.vote(fails) for id_, fails, name in others))
    write("tone", ({"id": row["id"]} | writer.vote(fails) for row, fails in labelled))
    write("production", (row for row, _ in production))
    write("release", (released(writer, row) for row, _ in production))
    write("risks", ({"id": row["id"]} | writer.risk(fails) for row, fails in labelled + production))


def agent_run(writer, fails):
    """Messages with 1 to 9 calls. An emoji makes Python keep four bytes for each character of the result."""
    policy = " ".join(writer.stream[:200])
    messages = [{"role": "system", "content": policy}, {"role": "user", "content": writer.text(30)}]
    tools = writer.choices(("find_order", "read_policy", "search"), k=writer.randint(1, 8))
    for n, tool in enumerate(tools + ["transfer"] * (writer.noisy(fails) == "fail")):
        function = {"name": tool, "arguments": json.dumps({"query": writer.text(8)})}
        call = {"id": f"call-{n}", "type": "function", "function": function}
        result = json.dumps({"found": writer.text(50), "mood": "🙂"}, ensure_ascii=False)
        messages.append({"role": "assistant", "content": writer.text(12), "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return [*messages, {"role": "assistant", "content": writer.text(40)}, {"role": "user", "content": "Bye"}]


def write_agents(size):
    """`size` labelled runs, as many unlabelled, and notes from reading half of those, mostly in groups."""
    writer = Writer(size)

    def labelled(n):
        fails = writer.random() < FAILURE_RATE
        return {"id": f"run-{n}", "messages": agent_run(writer, fails)} | writer.vote(fails)

    def reading(n):
        if n % 2:
            return {"trace_id": f"live-{n}", "note": "fine", "step": None, "note_group": None}
        group = f"problem-{int(NOTE_GROUPS * writer.random() ** 2)}" if n % 10 else None
        return {"trace_id": f"live-{n}", "note": writer.text(20), "step": 3, "note_group": group}

    write("runs", map(labelled, range(size)))
    failing = (writer.random() < FAILURE_RATE for _ in range(size))
    write("live", ({"id": f"live-{n}", "messages": agent_run(writer, f)} for n, f in enumerate(failing)))
    Path("template.txt").write_text(TEMPLATE)
    write("notes", map(reading, range(size // 2)))


def write_pairs(size):
    """2.5 times `size` pairs, a tenth of them labelled.

    The entrants, one for each 200 of `size`, all meet one baseline on 400 questions.
    """
    writer = Writer(size)

    def match(question, a, b):
        winner = writer.choices(("model_a", "model_b", "tie"), (5, 4, 1))[0]
        return {"question_id": question, "model_a": a, "model_b": b, "winner": winner}

    def with_answers(question, a, b):
        return match(question, a, b) | {"answer_a": answers[a][question], "answer_b": answers[b][question]}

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
