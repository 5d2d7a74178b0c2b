"""A Hugging Face model or a local folder, run in this process in batches."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from typing import Any

import torch

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause
from workbench.models.calls import Endpoint, Failure, Reply, Request
from workbench.models.providers.checkpoints import load
from workbench.models.weights import refuse_retrained, weights_of

Tokens = tuple[int, ...]
BATCH_TOKENS = 2048  # bounds the memory and the padding of one forward pass


class LocalModel:
    shard_size = capacity = 32

    def __init__(self, endpoint: Endpoint) -> None:
        refuse_retrained(endpoint)
        self._endpoint = endpoint
        self._model, self._tokenizer, self._name = load(endpoint.model_id, weights_of(endpoint.model))
        config = self._model.config.get_text_config()
        self._is_encoder_decoder = self._model.config.is_encoder_decoder
        self._window = getattr(config, "max_position_embeddings", None) or self._tokenizer.model_max_length
        self._specials = [str(t) for t in self._tokenizer.added_tokens_decoder.values() if t.special]
        self._thread = ThreadPoolExecutor(1)

    def submit(self, shard: Sequence[Request]) -> Future[list[Reply | Failure]]:
        return self._thread.submit(self._answer, shard)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _answer(self, shard: Sequence[Request]) -> list[Reply | Failure]:
        prompts = [self._encode(request.prompt) for request in shard]
        replies: dict[int, Reply] = {}
        batches: list[list[int]] = []
        for i in sorted(range(len(shard)), key=lambda i: (shard[i].labels, -len(prompts[i]))):
            longest_label = max(map(len, _spellings(self._tokenizer, shard[i].labels)), default=1)
            if len(prompts[i]) + (0 if self._is_encoder_decoder else longest_label) > self._window:
                reason = f"The prompt has {len(prompts[i]):,} tokens, and the model reads {self._window:,}."
                replies[i] = Reply(reason, self._name, Cause.TOO_LONG)
            elif (
                batches
                and shard[batches[-1][0]].labels == shard[i].labels
                and (len(batches[-1]) + 1) * len(prompts[batches[-1][0]]) <= BATCH_TOKENS
            ):
                batches[-1].append(i)
            else:
                batches.append([i])
        for batch in batches:
            started, labels = time.monotonic(), shard[batch[0]].labels
            inputs = [prompts[i] for i in batch]
            with torch.inference_mode():
                answers = self._weigh(inputs, labels) if labels else self._generate(inputs)
            if len(answers) != len(batch):
                raise WorkbenchError(f"The model gave {len(answers)} replies to {len(batch)} prompts.")
            seconds = round((time.monotonic() - started) / len(batch), 3)
            for i, reply in zip(batch, answers, strict=True):
                replies[i] = replace(reply, input_tokens=len(prompts[i]), seconds=seconds)
        return [replies[i] for i in range(len(shard))]

    def _encode(self, prompt: str) -> Tokens:
        """Tokenize a prompt. A special token in a trace, such as an end of turn, stays text."""
        for special in self._specials:
            prompt = prompt.replace(special, f"{special[0]} {special[1:]}")
        encode = self._tokenizer.encode
        if not self._tokenizer.chat_template:
            return tuple(encode(prompt, verbose=False))
        turn = [{"role": "user", "content": "\ue000"}]
        frame = self._tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False)
        before, after = (encode(part, add_special_tokens=False) for part in frame.split("\ue000"))
        inside = encode(prompt, add_special_tokens=False, verbose=False)
        return (*before, *inside, *after)

    def _padded(self, rows: Sequence[Tokens]) -> Any:
        side = "right" if self._is_encoder_decoder else "left"
        batch = {"input_ids": list(map(list, rows))}
        return self._tokenizer.pad(batch, padding_side=side, return_tensors="pt").to(self._model.device)

    def _generate(self, prompts: Sequence[Tokens]) -> list[Reply]:
        inputs, temperature = self._padded(prompts), self._endpoint.temperature
        skipped, room = 1, self._window  # a decoder of its own starts with one token, in a window of its own
        if not self._is_encoder_decoder:
            skipped = inputs["input_ids"].shape[1]
            room -= skipped
        settings: dict[str, Any] = {
            "max_new_tokens": min(self._endpoint.max_tokens, room),
            "do_sample": bool(temperature),
        }
        if temperature:
            settings["temperature"] = temperature
        stops = self._model.generation_config.eos_token_id
        stops = set(stops) if isinstance(stops, list) else {stops}
        rows = self._model.generate(**inputs, **settings, pad_token_id=self._tokenizer.pad_token_id)
        replies = []
        for row in rows[:, skipped:].tolist():
            end = next((i for i, token in enumerate(row) if token in stops), None)
            text = self._tokenizer.decode(row[:end], skip_special_tokens=True)
            cause = Cause.TRUNCATED if end is None else None
            if cause and not self._is_encoder_decoder and room < self._endpoint.max_tokens:
                text, cause = f"The prompt left room for only {room:,} tokens of reply.", Cause.TOO_LONG
            replies.append(Reply(text, self._name, cause, output_tokens=len(row[:end]), settings=settings))
        return replies

    def _weigh(self, prompts: Sequence[Tokens], labels: tuple[str, ...]) -> list[Reply]:
        """The probability that the reply starts with each label, scoring every label for every prompt."""
        spellings = _spellings(self._tokenizer, labels)
        encoded = self._model.get_encoder()(**self._padded(prompts)) if self._is_encoder_decoder else None
        passes: dict[Tokens, Any] = {}  # spellings that start alike share a forward pass
        chances: dict[Tokens, Any] = {}
        for tokens in sorted(spellings, key=len, reverse=True):
            stem = next((known for known in passes if known[: len(tokens) - 1] == tokens[:-1]), tokens[:-1])
            if stem not in passes:
                passes[stem] = self._logits(prompts, stem, encoded).float().log_softmax(-1)
            chances[tokens] = passes[stem][:, range(len(tokens)), tokens].sum(-1).exp()
        totals = dict.fromkeys(labels, torch.zeros_like(next(iter(chances.values()))))
        alone: dict[Tokens, Any] = {}  # "1" without the share that goes on to be "10"
        for tokens, chance in chances.items():
            alone[tokens] = chance - sum(alone[other] for other in alone if other[: len(tokens)] == tokens)
            totals[spellings[tokens]] = totals[spellings[tokens]] + alone[tokens].clamp(min=0)
        rows = [dict(zip(labels, row, strict=True)) for row in torch.stack([*totals.values()], 1).tolist()]
        return [Reply(max(row, key=row.__getitem__), self._name, probabilities=row) for row in rows]

    def _logits(self, prompts: Sequence[Tokens], stem: Tokens, encoded: Any) -> Any:
        """The logits for the reply's first token, and for the one after each token of the stem."""
        if self._is_encoder_decoder:
            start = [[self._model.generation_config.decoder_start_token_id, *stem]] * len(prompts)
            return self._model(
                encoder_outputs=encoded,
                attention_mask=self._padded(prompts)["attention_mask"],
                decoder_input_ids=torch.tensor(start, device=self._model.device),
                use_cache=False,
            ).logits
        inputs, kept = self._padded([prompt + stem for prompt in prompts]), len(stem) + 1
        positions = (inputs["attention_mask"].cumsum(-1) - 1).clamp(min=0)
        output = self._model(**inputs, position_ids=positions, logits_to_keep=kept, use_cache=False)
        return output.logits[:, -kept:]


@lru_cache(maxsize=32)
def _spellings(tokenizer: Any, labels: tuple[str, ...]) -> dict[Tokens, str]:
    """The tokens of each way to write each label: in other cases, and after a space."""
    label_by_tokens: dict[Tokens, str] = {}
    for label in labels:
        cases = {label.lower(), label.capitalize()}.difference(labels) if len(label) > 1 else set()
        for text in (gap + case for case in (label, *sorted(cases)) for gap in ("", " ")):
            tokens = tuple(tokenizer.encode(text, add_special_tokens=False))
            if tokens and tokenizer.unk_token_id not in tokens:
                label_by_tokens.setdefault(tokens, label)
        if label not in label_by_tokens.values():
            raise WorkbenchError(f"The model cannot write the label {label!r}. Choose other labels.")
    return label_by_tokens
