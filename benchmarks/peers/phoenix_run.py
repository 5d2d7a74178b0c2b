"""Judges the prompts on stdin with arize-phoenix-evals, and prints the CPU seconds after imports."""

import asyncio
import json
import sys
import time

import pandas as pd
from phoenix.evals import LLM, async_evaluate_dataframe, create_classifier


async def main(url, prompts, warm_up, concurrency):
    llm = LLM(
        provider="openai",
        model="gpt-6-luna",
        base_url=url,
        api_key="unused",
        initial_per_second_request_rate=100_000,
    )
    judge = create_classifier("judge", "{prompt}", llm, {"Pass": 1, "Fail": 0})
    frame = pd.DataFrame({"prompt": prompts})
    await async_evaluate_dataframe(frame[:warm_up], [judge], concurrency, hide_tqdm_bar=True)
    started = time.process_time()
    judged = await async_evaluate_dataframe(frame, [judge], concurrency, hide_tqdm_bar=True)
    seconds = time.process_time() - started
    assert judged["judge_score"].notna().all()
    print(seconds)


if __name__ == "__main__":
    asyncio.run(main(**json.load(sys.stdin)))
