import pytest

from workbench.judges.authorship import same_model


@pytest.mark.parametrize(
    ("judge", "writer", "same"),
    [
        ("openai:gpt-4o", "GPT-4o-2024-08-06", True),
        ("openai:openai/gpt-4o", "gpt-4o", True),
        ("openai:gpt-4", "gpt-4-0613", True),
        ("anthropic:claude-3-5-sonnet-latest", "anthropic/claude-3.5-sonnet", True),
        ("anthropic:claude-sonnet-4-5", "claude-sonnet-4-5-20250929", True),
        ("hf:google/flan-t5-base", "flan-t5-base", True),
        ("openai:llama3:latest", "llama3", True),
        ("openai:llama3:8b", "llama3:70b", False),
        ("openai:gpt-4o", "gpt-4o-mini", False),
        ("openai:gpt-4o", "", False),
    ],
)
def test_spellings_of_one_model(judge, writer, same):
    assert same_model(judge, writer) is same
