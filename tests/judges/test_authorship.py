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
        ("openai:gpt-6-luna", "openai:chat:gpt-6-luna", True),
        ("openai:chat:gpt-6-luna", "gpt-6-luna", True),
        ("openai:gpt-6-luna", "openai:responses:gpt-6-luna", True),
        ("anthropic:claude-haiku-4-5", "anthropic:messages:claude-haiku-4-5-20251001", True),
        ("anthropic:claude-haiku-4-5", "anthropic.claude-haiku-4-5-20251001-v1:0", True),
        ("anthropic:claude-haiku-4-5", "bedrock:us-gov.anthropic.claude-haiku-4-5-20251001-v1:0:200k", True),
        ("anthropic:global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", True),
        (
            "anthropic:claude-opus-5",
            "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-5",
            True,
        ),
        ("openai:openai/gpt-oss-120b:free", "bedrock/openai.gpt-oss-120b-1:0", True),
        ("anthropic:claude-opus-4-8", "global.anthropic.claude-opus-4-6-v1", False),
        ("openai:chat:gpt-6-luna", "openai:chat:gpt-6-sol", False),
        ("openai:deepseek-v3", "deepseek-v2", False),
        ("openai:qwen3:8b", "llama3:8b", False),
        ("openai:llama3:8b", "llama3:70b", False),
        ("openai:gpt-4o", "gpt-4o-mini", False),
        ("openai:gpt-4o", "", False),
    ],
)
def test_spellings_of_one_model(judge, writer, same):
    assert same_model(judge, writer) is same
