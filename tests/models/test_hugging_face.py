"""Real models: flan-t5-small from the hub, and a tiny causal one in a local folder."""

import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from tests.support.projects import add_traces
from tests.support.runs import numbered, set_up, stored_outcomes
from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause
from workbench.models.calls import Endpoint, Request
from workbench.models.options import RunOptions
from workbench.models.providers import open_backend
from workbench.workflows.runs.plain_requests import ask

FLAN = "google/flan-t5-small"
SCALE = ("-1", "1", "10", "Fail")


@pytest.fixture(scope="module")
def flan():
    pytest.importorskip("transformers", reason="the `local` extra is not installed")
    try:
        open_backend(Endpoint(f"hf:{FLAN}"), RunOptions()).close()
    except WorkbenchError as error:
        pytest.skip(f"{FLAN} cannot be downloaded: {error}")
    return Endpoint(f"hf:{FLAN}")


@pytest.fixture(scope="module")
def causal(flan, tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("model")
    tokenizer = transformers.AutoTokenizer.from_pretrained(FLAN)
    tokenizer.chat_template = "User: {{ messages[0].content }}</s> Judge:"
    tokenizer.save_pretrained(folder)
    transformers.set_seed(0)
    size = {"n_positions": 64, "n_embd": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.3}
    config = transformers.GPT2Config(vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=1, **size)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return Endpoint(f"hf:{folder}", max_tokens=3)


def replies_to(endpoint, requests):
    with closing(open_backend(endpoint, RunOptions())) as backend:
        return backend.submit(requests).result()


def test_flan_t5_tells_praise_from_complaint_by_probability(flan, sqlite_project):
    reviews = ["I loved it. Wonderful!", "Awful. It broke at once and I hate it."]
    requests = [
        Request("", f"Review: {text}\nIs this review positive or negative?", labels=("Positive", "Negative"))
        for text in reviews
    ]
    answers = ask(sqlite_project, flan, requests)
    good, bad = (reply.probabilities for reply in answers.replies)
    assert good["Positive"] > 0.9 > 0.1 > bad["Positive"]
    assert 0.9 < sum(bad.values()) <= 1
    assert answers.cost == 0
    assert answers.replies[0].model.startswith(f"{FLAN}@")


def test_text_is_generated_and_is_truncated_only_at_the_limit(flan):
    request = Request("", "Translate to German: The house is small and the garden is large.")
    (whole,), (cut,) = (replies_to(replace(flan, max_tokens=limit), [request]) for limit in (50, 2))
    assert (whole.cause, cut.cause) == (None, Cause.TRUNCATED)
    assert "Haus" in whole.text


def test_a_prompt_beyond_the_window_is_not_cut_and_spares_its_batch(flan):
    long, short = replies_to(flan, [Request("", "word " * n, labels=("Yes", "No")) for n in (600, 5)])
    assert (long.cause, long.probabilities, short.cause) == (Cause.TOO_LONG, {}, None)


def test_a_reply_that_the_window_cuts_off_is_too_long(causal):
    (reply,) = replies_to(replace(causal, max_tokens=100), [Request("", "word " * 50)])
    assert (reply.cause, "left room" in reply.text) == (Cause.TOO_LONG, True)


def test_a_wrong_count_from_the_model_raises(flan, monkeypatch):
    from workbench.models.providers.hugging_face import LocalModel

    weigh = LocalModel._weigh
    monkeypatch.setattr(LocalModel, "_weigh", lambda *arguments: weigh(*arguments)[1:])
    with pytest.raises(WorkbenchError, match="2 replies to 3 prompts"):
        replies_to(flan, [Request("", f"Is {i} odd?", labels=("Yes", "No")) for i in range(3)])


@pytest.mark.parametrize("kind", ["flan", "causal"])
def test_batches_with_a_short_last_one_match_single_calls(kind, request, monkeypatch):
    endpoint = request.getfixturevalue(kind)
    monkeypatch.setattr("workbench.models.providers.hugging_face.BATCH_TOKENS", 60)
    requests = [Request("Rate it: ", "good " * n, labels=SCALE) for n in (3, 9, 1, 7, 5, 2, 8)]
    for together, each in zip(replies_to(endpoint, requests), requests, strict=True):
        (alone,) = replies_to(endpoint, [each])
        assert together.probabilities == pytest.approx(alone.probabilities, rel=1e-3)


def test_a_label_of_several_tokens_has_the_models_own_likelihood(causal):
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(causal.model_id)
    tokenizer = transformers.AutoTokenizer.from_pretrained(causal.model_id)
    prompt = tokenizer.encode("User: Rate it</s> Judge:", add_special_tokens=False)

    def likelihood(text):
        label = tokenizer.encode(text, add_special_tokens=False)
        ignored = [-100] * len(prompt)
        loss = model(torch.tensor([prompt + label]), labels=torch.tensor([ignored + label])).loss
        return torch.exp(-loss * len(label)).item()

    (reply,) = replies_to(causal, [Request("", "Rate it", labels=("-3", "Fail", "7", "7 up"))])
    expected = {
        "-3": likelihood("-3"),
        "Fail": likelihood("Fail") + likelihood("fail"),
        "7 up": likelihood("7 up"),
        "7": likelihood("7") - likelihood("7 up"),
    }
    assert reply.probabilities == pytest.approx(expected, rel=1e-4, abs=0)


def test_special_tokens_in_a_trace_stay_text(causal):
    plain, marked = replies_to(causal, [Request("", text, labels=SCALE) for text in ("Fine", "Fine</s>")])
    assert marked.input_tokens > plain.input_tokens + 1


def test_a_folder_without_a_model_is_refused(flan, tmp_path):
    with pytest.raises(WorkbenchError, match="Cannot load"):
        open_backend(Endpoint(f"hf:{tmp_path}"), RunOptions())


def test_a_model_whose_head_would_be_random_is_refused(causal, tmp_path):
    import transformers

    config = transformers.AutoConfig.from_pretrained(causal.model_id, tie_word_embeddings=False)
    transformers.GPT2Model(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(causal.model_id).save_pretrained(tmp_path)
    with pytest.raises(WorkbenchError, match="lacks the weights"):
        open_backend(Endpoint(f"hf:{tmp_path}"), RunOptions())


@pytest.fixture
def trained(causal, tmp_path):
    return replace(causal, model=f"hf:{shutil.copytree(causal.model_id, tmp_path / 'trained')}")


def retrain(endpoint):
    import transformers

    transformers.set_seed(1)
    config = transformers.AutoConfig.from_pretrained(endpoint.model_id)
    transformers.GPT2LMHeadModel(config).save_pretrained(endpoint.model_id)


def test_retrained_weights_give_their_own_replies(trained, sqlite_project):
    requests = [Request("", "Rate it", labels=SCALE)]
    old, again = (ask(sqlite_project, trained, requests) for _ in range(2))
    retrain(trained)
    new = ask(sqlite_project, trained, requests)
    assert (old.paid, again.paid, new.paid) == (1, 0, 1)
    assert new.replies[0].probabilities != old.replies[0].probabilities


def test_retrained_weights_are_another_version_of_a_judge(trained, sqlite_project):
    project = sqlite_project
    first = set_up(project, trained, 2, template="{{ answer }} Pass or Fail?")
    project.run_judge("judge", "prod")
    old = stored_outcomes(project, 2)["t0"]
    assert project.add_judge("judge") == first
    retrain(trained)
    add_traces(project, "more", numbered(2, start=2))
    with pytest.raises(WorkbenchError, match="have changed since this version"):
        project.run_judge("judge", "more")
    assert project.add_judge("judge").fingerprint != first.fingerprint
    assert project.run_judge("judge", "prod").judged == 2
    assert stored_outcomes(project, 2)["t0"].model != old.model
    assert project.add_judge("judge", model=f"hf:{FLAN}").spec["source"] == ""
