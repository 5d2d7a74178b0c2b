"""Loads a Hugging Face model from the hub or a folder, without running any code that comes with it."""

import sys
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

from workbench.core.errors import WorkbenchError


class Loaded(NamedTuple):
    model: Any
    tokenizer: Any
    name: str  # with the revision of the weights


@lru_cache(maxsize=1)
def load(name: str, weights: str) -> Loaded:
    """Load a model and its tokenizer. `weights` is the hash of a folder's, and empty for one from the hub."""
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    folder = Path(name).expanduser()
    source = str(folder) if folder.is_dir() else name
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # its remarks on a checkpoint are for the model's author
    try:
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        model_class = transformers.AutoModelForCausalLM
        if config.is_encoder_decoder:
            model_class = transformers.AutoModelForSeq2SeqLM
        device = torch.accelerator.current_accelerator(check_available=True)
        # On a CPU, half precision is slow and makes a probability depend on the rest of its batch.
        model, loading_info = model_class.from_pretrained(
            source, dtype="auto" if device else "float32", trust_remote_code=False, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise WorkbenchError(f"Cannot load hf:{name}: {str(error).splitlines()[0]}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if loading_info["missing_keys"]:  # they would be filled at random
        raise WorkbenchError(
            f"hf:{name} lacks the weights for writing text. Choose an instruction-tuned model."
        )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    # The hub's cache names each snapshot's folder after its commit.
    revision = (
        weights
        or Path(transformers.utils.cached_file(source, "config.json", local_files_only=True)).parent.name
    )
    return Loaded(model.to(device or "cpu").eval(), tokenizer, f"{name}@{revision[:8]}")
