"""Ragas results. They are read as a table, whose metrics are known to be a machine's."""

import re

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.table import ORIGINAL
from workbench.formats.traces.tools.flat import Record

_METRIC = re.compile(
    r"(faithfulness|answer_(relevancy|correctness|similarity)|semantic_similarity|factual_correctness"
    r"|(llm_|non_llm_)?context_(precision|recall|relevancy|utilization|entity_recall)(_with(out)?_reference)?"
    r"|noise_sensitivity(_i?r?relevant)?|nv_\w+|tool_call_accuracy|agent_goal_accuracy|topic_adherence)"
    r"(\(.*\))?"
)


def recognises(record: Record) -> bool:
    """Only Ragas's own names for its inputs count, since people also rate answers for `faithfulness`."""
    keys = record.keys()
    has_inputs = keys >= {"user_input", "retrieved_contexts"} or keys >= {"question", "contexts", "answer"}
    return has_inputs and "scores" not in keys and any(map(_METRIC.fullmatch, keys))


def flatten(record: Record) -> Record:
    metrics = list(filter(_METRIC.fullmatch, record))
    scores = {name: [Judgement(record[name], Origin.MACHINE)] for name in metrics}
    return {name: cell for name, cell in record.items() if name not in scores} | {
        "scores": scores,
        ORIGINAL: record,
    }
