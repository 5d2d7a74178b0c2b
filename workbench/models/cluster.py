"""Makes a run's calls from Dask workers.

The cache, the retries and the caps stay with the coordinator, so they hold across the cluster. A worker needs
this package and the key in its own environment, and no database.

Dask runs a dead worker's tasks again, which would pay for their calls a second time outside the cap. So
each shard has a permit at the scheduler, which its first start uses up. A second start only reports the loss.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache, partial
from threading import Lock
from typing import Any
from uuid import uuid4

from workbench.core.errors import WorkbenchError
from workbench.models.calls import Backend, Endpoint, Failure, Reply, Request, RetryPolicy
from workbench.models.options import RunOptions

OpenBackend = Callable[[Endpoint, RunOptions], Backend]
_SHARDS_A_WORKER = 2  # so that it has one to work on while the other's replies travel
_LOCAL_SHARD = 32
_WAIT_SECONDS = 30
_WORKER_LOST = Failure("A worker was lost with this call.", RetryPolicy.RETRY, may_be_billed=True)
_opening = Lock()


class Cluster:
    """A back end that sends each shard to a worker, which reaches the model through `open_on_worker`."""

    def __init__(self, endpoint: Endpoint, options: RunOptions, open_on_worker: OpenBackend) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise WorkbenchError(
                'A cluster needs the extra: run pip install ".[cluster]" in the checkout.'
            ) from None
        try:
            self._client = Client(options.scheduler, timeout=_WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WorkbenchError(f"Cannot reach a Dask scheduler at {options.scheduler}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            self.close()
            raise WorkbenchError(
                f"The scheduler has no workers. Run: dask worker {options.scheduler}"
            ) from None
        shards = _SHARDS_A_WORKER * len(self._client.nthreads())
        self.capacity = _LOCAL_SHARD * shards if endpoint.provider == "hf" else options.concurrency
        self.shard_size = max(1, self.capacity // shards)
        self._task = partial(_attempt, open_on_worker, endpoint, RunOptions(timeout=options.timeout))
        self._running: set[Any] = set()  # Dask forgets a task that nothing refers to

    def submit(self, shard: Sequence[Request]) -> Future[list[Reply | Failure]]:
        from distributed import Event

        key = f"judge-{uuid4().hex}"
        results: Future[list[Reply | Failure]] = Future()

        def collect(task: Any) -> None:
            self._running.discard(task)
            try:
                results.set_result(task.result())
            except BaseException as error:  # a cancelled task raises what is no Exception
                results.set_result([_broken(error)] * len(shard))

        try:
            Event(key, self._client).set()
            # Bound into the function, so that Dask does not search each request for futures.
            task = self._client.submit(partial(self._task, key, list(shard)), key=key)
        except (OSError, RuntimeError) as error:
            results.set_result([_broken(error)] * len(shard))
        else:
            self._running.add(task)
            task.add_done_callback(collect)
        return results

    def close(self) -> None:
        self._client.close()


def _broken(error: BaseException) -> Failure:
    return Failure(
        f"The cluster failed ({type(error).__name__}: {error}).", RetryPolicy.STOP, may_be_billed=True
    )


def _attempt(
    open_backend: OpenBackend, endpoint: Endpoint, options: RunOptions, key: str, shard: list[Request]
) -> list[Reply | Failure]:
    """Make one attempt at each request of a shard. This runs on a worker."""
    from distributed import Event, secede

    if endpoint.provider != "hf":
        secede()  # waiting on the network need not take up one of the worker's threads
    permit = Event(key)
    if not permit.is_set():
        return [_WORKER_LOST] * len(shard)
    permit.clear()
    try:
        with _opening:
            backend = _backend(open_backend, endpoint, options)
        return backend.submit(shard).result()
    except WorkbenchError as error:
        return [Failure(f"On a worker: {error}", RetryPolicy.STOP)] * len(shard)


@cache
def _backend(open_backend: OpenBackend, endpoint: Endpoint, options: RunOptions) -> Backend:
    """Open a back end once for the worker's life, which keeps its connections or its weights."""
    return open_backend(endpoint, options)
