"""The ways to reach a model, by the PROVIDER in PROVIDER:ID."""

from workbench.core.errors import WorkbenchError
from workbench.models.calls import Backend, Endpoint
from workbench.models.options import RunOptions
from workbench.models.providers.access import check_endpoint


def open_backend(endpoint: Endpoint, options: RunOptions) -> Backend:
    """Connect to the model, or load it. Only the library needed is imported, as each takes seconds."""
    check_endpoint(endpoint)
    if options.scheduler:
        from workbench.models.cluster import Cluster

        return Cluster(endpoint, options, open_on_worker=open_backend)
    if endpoint.provider == "hf":
        try:
            from workbench.models.providers.hugging_face import LocalModel
        except ImportError:
            raise WorkbenchError(
                'hf: models need the extra: run pip install ".[local]" in the checkout.'
            ) from None
        return LocalModel(endpoint)
    from workbench.models.providers.hosted import Hosted

    return Hosted(endpoint, options)
