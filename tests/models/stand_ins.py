"""Each provider's ways, as functions for MockModel.

The shapes and wordings are those of the provider's SDK types, server source or documentation, or of errors
that its users have quoted. Each stand-in takes every four characters of a prompt as one token.
"""

import json

from tests.support.mock_model import Raw, Says, default_reply, error

PASS_OR_FAIL = ("Pass", {"Pass": 0.9, "Fail": 0.1})


def tokens_in(call):
    return len(call.prompt) // 4


def usage(prompt, completion, unlisted=0, **details):
    counts = {"prompt_tokens": prompt, "completion_tokens": completion, "prompt_tokens_details": details}
    return {"usage": counts | {"total_tokens": prompt + completion + unlisted}}


def answer(call, **extra):
    if call.body.get("logprobs"):
        return Says("Pass", tokens=[PASS_OR_FAIL], extra=extra)
    return Says(default_reply(call), extra=extra)


def openai(call):
    """A model that reasons unless told not to, and writes every prompt to the cache."""
    effort = call.body.get("reasoning_effort", "medium")
    if "max_tokens" in call.body:
        return error(400, "Unsupported parameter: 'max_tokens' is not supported with this model. "
                          "Use 'max_completion_tokens' instead.", "unsupported_parameter")  # fmt: skip
    if effort == "minimal":
        return error(400, "Unsupported value: 'reasoning_effort' does not support 'minimal' with this model.")
    if effort != "none" and "temperature" in call.body:
        return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    if effort != "none" and call.body.get("logprobs"):
        return error(403, "You are not allowed to request logprobs from this model")
    return answer(call, **usage(4000, 20, cached_tokens=0, cache_write_tokens=4000))


def azure(call):
    if call.body.get("top_logprobs", 0) > 5:
        return error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    if "violent" in call.prompt:
        body = {
            "message": "The response was filtered",
            "type": None,
            "param": "prompt",
            "code": "content_filter",
        }
        return Raw(400, json.dumps({"error": body | {"status": 400}}))
    if "provoking" in call.prompt:
        return Says(None, "content_filter")
    return answer(call)


def anthropic(call):
    def invalid(message):
        body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
        return Raw(400, json.dumps(body))

    if call.body.get("temperature", 0) > 1:
        return invalid("temperature: range: 0..1")
    if call.body["model"] == "claude-haiku-4-5":
        if "effort" in call.body.get("output_config", {}):
            return invalid("This model does not support the effort parameter.")
    elif "temperature" in call.body:
        return invalid("`temperature` is deprecated for this model.")
    if "lyrics" in call.prompt:
        return invalid("Output blocked by content filtering policy")
    if tokens_in(call) + call.body["max_tokens"] > 200_000:
        counts = f"{tokens_in(call)} + {call.body['max_tokens']} > 200000"
        return invalid(f"input length and `max_tokens` exceed context limit: {counts}")
    thinking = {"type": "thinking", "thinking": "Verdict: Fail?", "signature": "x"}
    counts = {"input_tokens": 100, "cache_read_input_tokens": 3000, "cache_creation_input_tokens": 900}
    content = [thinking, {"type": "text", "text": default_reply(call)}]
    return Says(extra={"content": content, "usage": counts | {"output_tokens": 30}})


def gemini_error(status, message, /, **more):
    return Raw(status, json.dumps([{"error": {"code": status, "message": message, **more}}]))


def gemini(call):
    unknown = [
        name for name in ("store", "prompt_cache_options", "logprobs", "top_logprobs") if name in call.body
    ]
    if unknown:
        lines = (
            f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.' for name in unknown
        )
        return gemini_error(400, "\n".join(lines), status="INVALID_ARGUMENT")
    return answer(call, **usage(400, 40, unlisted=1500))


VLLM_OVERFLOWS = {
    "with both counts": "This model's maximum context length is {window} tokens. However, you requested "
    "{total} tokens ({prompt} in the messages, {output} in the completion).",
    "naming both limits": "'max_tokens' or 'max_completion_tokens' is too large: {output}. This model's "
    "maximum context length is {window} tokens and your request has {prompt} input tokens.",
    "with a lower bound": "This model's maximum context length is {window} tokens. However, you requested "
    "{output} output tokens and your prompt contains at least {bound} input tokens.",
}


def vllm(call, overflow=VLLM_OVERFLOWS["with both counts"], window=2048):
    """Started with --max-logprobs 10. Its log-probabilities include the reasoning and the stop token."""
    prompt, output = tokens_in(call), call.body.get("max_tokens") or call.body["max_completion_tokens"]
    if prompt + output > window:
        counts = {"prompt": prompt, "output": output, "total": prompt + output, "bound": window - output + 1}
        return Raw(400, json.dumps({"object": "error", "message": overflow.format(window=window, **counts)}))
    if call.body.get("top_logprobs", 0) > 10:
        return error(400, "Requested sample logprobs of 20, which is greater than max allowed: 10")
    if call.body.get("logprobs"):
        return Says("Pass", tokens=["<think>", "Verdict:", " Fail", "</think>", PASS_OR_FAIL, "<|im_end|>"])
    return answer(call) if output >= 100 else Says('{"critique": "The', "length")


def ollama(call, window=4096):
    """It cuts a long prompt silently. With a schema, it counts a model's thinking as part of the prompt."""
    thinks = call.body["model"] == "qwen3"
    if not thinks and call.body.get("reasoning_effort", "none") != "none":
        return error(400, f'"{call.body["model"]}" does not support thinking')
    thinking = 200 if thinks and "response_format" in call.body else 0
    return answer(call, **usage(min(window, tokens_in(call) + thinking), 20), system_fingerprint="fp_ollama")


def openrouter_error(status, code, raw):
    """`status` is 200 once the request has gone on to the model's provider."""
    metadata = {"provider_name": "Upstream", "raw": raw}
    body = {"error": {"code": code, "message": "Provider returned error", "metadata": metadata}}
    return Raw(status, json.dumps(body))


def llama_cpp(call):
    if tokens_in(call) >= 4096:
        message = f"request ({tokens_in(call)} tokens) exceeds the available context size (4096 tokens)"
        body = {"code": 400, "message": message, "type": "exceed_context_size_error", "n_ctx": 4096}
        return Raw(400, json.dumps({"error": body}))
    if call.body.get("logprobs"):
        return Says("Pass", tokens=[PASS_OR_FAIL, ""])  # it writes the stop token as no text
    return answer(call)
