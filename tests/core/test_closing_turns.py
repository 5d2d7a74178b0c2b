import pytest

from workbench.core.closing_turns import awaits_reply


@pytest.mark.parametrize(
    "text", ["Thanks! And my other order?\n", "please cancel it.", "Could you check", "いつ届きますか？"]
)
def test_a_plain_request_awaits_a_reply(text):
    assert awaits_reply(text)


@pytest.mark.parametrize(
    "text", ["thanks, bye", "Really? Great, thanks.", "Pleased to hear it", "Danke!", ""]
)
def test_a_last_word_does_not(text):
    assert not awaits_reply(text)
