"""Time and memory of importing spans, where each trace's spans lie as far apart as the file allows."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.importing import measure

SIZES = (4_000, 40_000)
CALL = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c", "name": "track", "arguments": {}}]}
RESULT = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c", "response": "shipped " * 100}]}


def message(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def chat(prompt, reply):
    return {"gen_ai.input.messages": json.dumps(prompt), "gen_ai.output.messages": json.dumps([reply])}


def spans_of(number):
    """An agent that calls a model, a tool and the model again."""
    system, user = message("system", "Be brief. " * 100), message("user", f"Where is order {number}?")
    answer = message("assistant", "It has shipped. " * 20)
    return [
        {"gen_ai.operation.name": "invoke_agent"} | chat([user], answer),
        {"gen_ai.operation.name": "chat"} | chat([system, user], CALL),
        {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "track", "gen_ai.tool.call.id": "c"},
        {"gen_ai.operation.name": "chat"} | chat([system, user, CALL, RESULT], answer),
    ]


def write_file(path, size):
    with path.open("w") as file:
        for at in range(len(spans_of(0))):
            for number in range(size):
                attributes = spans_of(number)[at]
                span = {
                    "traceId": f"{number:032x}",
                    "spanId": f"s{at}",
                    "parentSpanId": "s0" if at else "",
                    "startTimeUnixNano": str((1_780_000_000 + at) * 10**9),
                    "attributes": [
                        {"key": key, "value": {"stringValue": v}} for key, v in attributes.items()
                    ],
                }
                file.write(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}) + "\n")


def main():
    for size in SIZES:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "spans.jsonl"
            write_file(path, size)
            result = measure("workbench", path, size)
            print(
                f"{size:>7,} traces of 4 spans, {path.stat().st_size / 2**20:.0f} MB: "
                f"{result['cpu']:.1f} s of CPU, peak {result['mb']:.0f} MB"
            )


if __name__ == "__main__":
    main()
