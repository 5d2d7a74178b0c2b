"""Tells a model folder's weights apart, because retraining changes the model and keeps its name."""

import hashlib
import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.models.calls import Endpoint


def weights_of(model: str) -> str:
    """The hash of the weights that `hf:FOLDER` holds now. Empty for any other model, or a folder not here."""
    provider, _, name = model.partition(":")
    folder = os.path.expanduser(name)  # noqa: PTH111, as Path's raises on "~nobody"
    if provider != "hf" or not os.path.isdir(folder):  # noqa: PTH112, as Path's raises on long names
        return ""
    files = sorted([*Path(folder).glob("*.safetensors"), *Path(folder).glob("*.bin")])
    if not files:
        return ""
    combined = hashlib.sha256()
    try:
        for file in files:
            state = file.stat()
            combined.update(_hash(file, state.st_size, state.st_ctime_ns, state.st_mtime_ns))
    except OSError as error:
        raise WorkbenchError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return combined.hexdigest()[:16]


def with_weights(endpoint: Endpoint) -> Endpoint:
    """Fill in the hash of the weights that the folder holds now, unless the endpoint names some."""
    return replace(endpoint, weights=endpoint.weights or weights_of(endpoint.model))


def refuse_retrained(endpoint: Endpoint | None) -> None:
    if endpoint and endpoint.weights and weights_of(endpoint.model) not in ("", endpoint.weights):
        raise WorkbenchError(
            f"The weights in {endpoint.model_id} have changed since this version. "
            "Add or save the judge or scorer again, which makes a version of the new weights."
        )


@lru_cache(maxsize=1024)
def _hash(file: Path, *_state: int) -> bytes:
    """Hash a file. Its state is in the cache's key, so that gigabytes are read again only after a change."""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest()
