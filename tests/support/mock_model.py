"""A loopback server that speaks OpenAI's chat completions and Anthropic's messages.

    with MockModel(lambda call: "Verdict: Pass") as model:
        ask(project, model.endpoint(), requests)
        assert len(model.calls) == 3

The function gets each Call and returns the reply's text, a Says for more control, or a Raw HTTP response.
`MockModel(shutdown_dates={"mock-judge": "2027-01-14"})` announces that date at the models endpoint.
`python -m tests.support.mock_model PORT [LATENCY]` serves the default replies from a process of its own.
"""

import asyncio
import inspect
import json
import math
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web

from workbench.models.calls import Endpoint

FAILS = "FAULTY"  # by default, a prompt that ends near this word is failed


@dataclass
class Call:
    prompt: str
    body: dict
    headers: dict  # with lower-case names
    query: dict


@dataclass
class Says:
    text: str | None = ""
    ending: str = "stop"  # or "length", "content_filter", "refusal"
    tokens: list | None = None  # [(token, {alternative: probability})], for log-probabilities
    model: str | None = None
    input_tokens: int | None = None
    extra: dict = field(default_factory=dict)  # replaces top-level fields


@dataclass
class Raw:
    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)
    cut: bool = False  # the connection closes before the body is complete


@dataclass
class Endless:
    """A response whose body never ends."""

    status: int = 200
    compressed: bool = False


def error(status, message="", code=None, **headers):
    body = json.dumps({"error": {"message": message, "code": code}})
    return Raw(status, body, {name.replace("_", "-"): str(value) for name, value in headers.items()})


def chooses(probabilities):
    """A one-token reply with these alternatives."""
    best = max(probabilities, key=probabilities.get)
    return Says(best, tokens=[(best, probabilities)])


def default_reply(call):
    verdict = "Fail" if FAILS in call.prompt[-600:] else "Pass"
    critique = "The answer was held against the definition."
    if "label" in call.body.get("response_format", {}).get("json_schema", {}).get("schema", {}).get(
        "required", ()
    ):
        return json.dumps({"explanation": critique, "label": verdict})  # as the benchmark's peer asks
    return json.dumps({"critique": critique, "verdict": verdict})


class MockModel:
    def __init__(
        self, respond=default_reply, *, latency=0.0, port=0, record=True, shutdown_dates=None, tls=None
    ):
        self.respond, self.latency, self.record, self.tls = respond, latency, record, tls
        self.shutdown_dates = shutdown_dates or {}  # by model id
        self.calls = []
        self.lookups = []  # the paths asked of the models endpoint, which are not calls
        self.in_flight = self.most_in_flight = 0
        self._socket = socket.create_server(("127.0.0.1", port), backlog=4096)
        self.port = self._socket.getsockname()[1]
        self.url = base_url(self.port)

    def endpoint(self, provider="openai", model="mock-judge", **settings):
        return Endpoint(f"{provider}:{model}", base_url(self.port, provider), **settings)

    def __enter__(self):
        app = web.Application(client_max_size=2**28)
        self._add_routes(app.router)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._on_loop(self._runner.setup())
        self._on_loop(web.SockSite(self._runner, self._socket, ssl_context=self.tls, backlog=4096).start())
        return self

    def __exit__(self, *_):
        self._on_loop(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _add_routes(self, router):
        for path in ("/v1/chat/completions", "/v1/messages"):
            router.add_post(path, self._handle)
        router.add_get("/v1/models/{model}", self._describe)

    def _on_loop(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _describe(self, request):
        self.lookups.append(request.path)
        await asyncio.sleep(self.latency)
        model = request.match_info["model"]
        date = self.shutdown_dates.get(model)
        if "anthropic-version" in request.headers:
            return web.json_response(
                {"id": model, "type": "model", "retires_at": date and f"{date}T00:00:00Z"}
            )
        return web.json_response({"id": model, "object": "model", "shutdown_date": date})

    async def _handle(self, request):
        body = await request.json()
        prompt = "".join(_text(message["content"]) for message in body["messages"])
        headers = {name.lower(): value for name, value in request.headers.items()}
        call = Call(prompt, body, headers, dict(request.query))
        if self.record:
            self.calls.append(call)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.latency)
            said = self.respond(call)
            said = await said if inspect.isawaitable(said) else said
        finally:
            self.in_flight -= 1
        if isinstance(said, Endless):
            return await _endless(request, said)
        if isinstance(said, Raw):
            return await _raw(request, said)
        said = said if isinstance(said, Says) else Says(said)
        shape = _anthropic if request.path.endswith("/messages") else _openai
        used = (len(prompt) // 4 if said.input_tokens is None else said.input_tokens, 20)
        return web.json_response({"model": said.model or body["model"], **shape(said, *used), **said.extra})


def base_url(port, provider="openai"):
    return f"http://127.0.0.1:{port}" + ("/v1" if provider == "openai" else "")


@contextmanager
def mock_process(latency=0.0):
    """Yields the port of a mock whose CPU time is not the caller's."""
    words = [sys.executable, "-m", "tests.support.mock_model", "0", str(latency)]
    with subprocess.Popen(words, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()


def _text(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


async def _raw(request, raw):
    if not raw.cut:
        return web.Response(
            status=raw.status, text=raw.body, headers=raw.headers, content_type="application/json"
        )
    response = web.StreamResponse(status=raw.status, headers={"content-length": str(len(raw.body) + 100)})
    await response.prepare(request)
    await response.write(raw.body.encode())
    request.transport.close()
    return response


async def _endless(request, endless):
    response = web.StreamResponse(status=endless.status)
    if endless.compressed:
        response.enable_compression(web.ContentCoding.gzip)
    await response.prepare(request)
    with suppress(ConnectionError):
        while True:
            await response.write(b" " * 2**18)
            await asyncio.sleep(0)
    return response


def _openai(said, input_tokens, output_tokens):
    refused = said.ending == "refusal"
    message = {"role": "assistant", "content": None if refused else said.text}
    choice = {
        "index": 0,
        "message": message | {"refusal": said.text if refused else None},
        "finish_reason": "stop" if refused else said.ending,
        "logprobs": said.tokens and {"content": logprobs(said.tokens)},
    }
    usage = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
    usage["total_tokens"] = input_tokens + output_tokens
    return {"id": "mock", "object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}


def logprobs(tokens):
    """A token given as plain text is certain."""
    pairs = [(token, {token: 1.0}) if isinstance(token, str) else token for token in tokens]
    return [
        {
            "token": token,
            "logprob": math.log(options[token]),
            "top_logprobs": [
                {"token": t, "logprob": math.log(p) if p else -9999} for t, p in options.items()
            ],
        }
        for token, options in pairs
    ]


def _anthropic(said, input_tokens, output_tokens):
    return {
        "id": "mock",
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": said.text}] if said.text else [],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(said.ending, "refusal"),
        "usage": {"input_tokens": input_tokens, "output_tokens": output_tokens},
    }


if __name__ == "__main__":
    latency = float(sys.argv[2]) if sys.argv[2:] else 0.0
    with MockModel(latency=latency, port=int(sys.argv[1]), record=False) as served:
        print(served.port, flush=True)
        threading.Event().wait()
