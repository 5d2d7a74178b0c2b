"""Whether a judge's model can be asked where it is served, and with its key."""

import os

from workbench.core.errors import WorkbenchError
from workbench.models.calls import Endpoint
from workbench.models.providers.access import check_endpoint


def check_model(endpoint: Endpoint) -> None:
    check_endpoint(endpoint)
    if endpoint.provider == "hf" and (endpoint.base_url or endpoint.key_env):
        raise WorkbenchError("An hf: model runs on this machine, so it takes no base URL or key variable.")
    # Many keys, such as gsk_x1Y2, would do as a variable's name, but have letters of both cases.
    name = endpoint.key_env
    if name and not (name.isupper() or name in os.environ):
        raise WorkbenchError("Give the name of the key's variable, such as MY_API_KEY, and not the key.")
