"""When a hosted model leaves its provider's API."""

from contextlib import closing
from datetime import datetime

from workbench.models.calls import Endpoint
from workbench.models.options import RunOptions
from workbench.models.providers.access import OFFICIAL_URLS, check_endpoint

WAIT_SECONDS = 3.0


def shutdown_date(endpoint: Endpoint) -> str | None:
    """The model's last day as YYYY-MM-DD, from the provider's models endpoint.

    None if no date is announced, or if it cannot be had within WAIT_SECONDS. This never raises, because the
    date only annotates work that is already paid for.
    """
    if endpoint.provider not in OFFICIAL_URLS:
        return None
    from workbench.models.providers.hosted import Hosted  # slow to import

    try:
        check_endpoint(endpoint)
        with closing(Hosted(endpoint, RunOptions(timeout=WAIT_SECONDS))) as model:
            return datetime.fromisoformat(model.shutdown_date() or "").date().isoformat()
    except Exception:
        return None
