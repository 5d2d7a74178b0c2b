"""What people and tools call the parts of a trace. Earlier names win."""

import re
import unicodedata
from functools import lru_cache


def _joined(starts: str, ends: str) -> str:
    return " ".join(f"{start}_{end}" for start in starts.split() for end in ends.split())


_ASKED = _joined("user customer human", "input message query question prompt")
_ANSWERED = _joined(
    "model lm llm actual generated predicted candidate final assistant agent bot chatbot ai",
    "answer response output reply message completion text",
)
_NAMES = {
    "id": "id trace_id example_id sample_id record_id row_id uuid uid",
    "messages": "messages conversations conversation dialogue dialog chat transcript turns contents",
    "question": f"question {_ASKED} query instruction input prompt inputs request question_text input_text "
    "input_question input_input input_query message",
    "answer": f"{_ANSWERED} answer response output completion prediction generation reply outputs assistant "
    "answer_text response_text output_text output_answer output_output output_response",
    "reference": "reference references reference_answer reference_answers gold_answer gold_answers "
    "expected_answer expected_output expected_response ground_truth ground_truths ideal target targets gold "
    "expected",
    "context": "context contexts retrieved_contexts retrieval_context retrieved_context passages documents",
    "system": "system_prompt system system_message",
    "history": "history chat_history conversation_history",
    "steps": "tool_steps",
    "closing": "closing_turns",
    "attachments": "message_attachments",
    "group": "group group_id conversation_id session_id thread_id question_id",
    "model": "model model_id model_name generator",
    "time": "timestamp time created_at start_time date datetime created",
}
ROLES = {role: tuple(names.split()) for role, names in _NAMES.items()}
PLAIN_ANSWERS = ROLES["answer"][ROLES["answer"].index("answer") :]  # any of these might be a reference
LABELLERS = ("labeller", "labeler", "annotator", "annotator_id", "rater", "rater_id", "reviewer")
REASONS = ("reason", "label_reason", "rationale", "comment", "note", "notes")
CRITIQUES = ("critique", "explanation", "reasoning")
KNOWN = frozenset(("label", "verdict", *LABELLERS, *REASONS, *CRITIQUES)).union(*ROLES.values())

_JUDGEMENT = re.compile(
    r"(^|_)(labell?(ed|er)?|verdict|judge(ment)?|judgment|scor(e|er)|grade[dr]?|rating|rater|human|expert"
    r"|annotat(or|ion)|feedback|review(er)?|(in)?correct(ness)?|(un)?acceptable|pass(ed)?|fail(ed|ure)?"
    r"|has_error|hallucinat[a-z]+|eval(uation)?|kto_tag|preference|winner|thumb|vote"
    r"|(wrong|error|mistake)_step)s?\d*(_|$)"
)
_REMARK = re.compile(
    r"(^|_)(?<!finish_)(?<!stop_)(reason(ing)?|critique|rationale|explanation|justification|comment|note"
    r"|remark)s?\d*(_|$)"
)


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    """Turn "Model answer?", "modelAnswer" and "MODEL_ANSWER" alike into "model_answer"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


def names_a_judgement(name: str) -> bool:
    return bool(_JUDGEMENT.search(snake_case(name)))


def names_a_remark(name: str) -> bool:
    return bool(_REMARK.search(snake_case(name)))
