"""The Ray Data plan: one read task on the driver's node, which streams queued batches to an actor pool.

Only the driver reads the corpus and writes the output, so workers need no shared folder or credentials.
"""

import contextlib
import logging
import pickle
import threading
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import ray
import ray.data
from ray.data.block import BlockMetadata

from clozetag.annotate.actor import ActorSetup, TaggingActor
from clozetag.annotate.batches import DocumentBatch, TaggedBatch
from clozetag.annotate.capacity import Capacity
from clozetag.annotate.coordinator import Coordinator
from clozetag.errors import ClozetagError

CLOSING_SECONDS = 10
Callback = Callable[[TaggedBatch | ClozetagError], None]


class _QueueSource(ray.data.Datasource):
    def __init__(self, coordinator: Any) -> None:
        super().__init__()
        self._coordinator = coordinator

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[ray.data.ReadTask]:
        coordinator = self._coordinator

        def read() -> Iterator[pa.Table]:
            # Ray runs a lost reader again, and drops the first blocks as repeats. They would not be, as the
            # queue gives each batch once: fail the Dataset instead, and the pool starts a new one.
            if ray.get(coordinator.begin.remote("reading")):
                ray.kill(coordinator)
            while (batch := ray.get(coordinator.get.remote())) is not None:
                yield pa.table({"batch": [batch]})

        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [ray.data.ReadTask(read, unknown)]


class DatasetRunner:
    """One running Dataset. `deliver` is called from another thread with each result."""

    def __init__(self, setup: ActorSetup, capacity: Capacity, deliver: Callback) -> None:
        self.capacity = capacity
        self.error: BaseException | None = None
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        # The coordinator and the reader only wait, and request no CPU: every core goes to an actor.
        options = {"num_cpus": 0, "max_concurrency": 4, "label_selector": here}
        self._coordinator: Any = ray.remote(Coordinator).options(**options).remote(setup.folder)
        self._thread = threading.Thread(target=self._run, args=(setup, here, deliver), daemon=True)
        self._thread.start()

    def put(self, batch: DocumentBatch) -> None:
        self._coordinator.put.remote(pickle.dumps(batch))

    def is_running(self) -> bool:
        try:
            ray.get(self._coordinator.ping.remote(), timeout=CLOSING_SECONDS)
        except ray.exceptions.RayActorError as error:
            self.error = self.error or error
            return False
        except ray.exceptions.GetTimeoutError:  # Slow is not dead.
            pass
        return self._thread.is_alive()

    def close(self, *, idle: bool) -> None:
        """An idle Dataset drains. A busy one is aborted: its reader and actors exit with the coordinator."""
        if idle:
            self._coordinator.put.remote(None)
            self._thread.join(CLOSING_SECONDS)
        with contextlib.suppress(Exception):
            ray.kill(self._coordinator)
        self._thread.join(CLOSING_SECONDS if not idle else 0)

    def _run(self, setup: ActorSetup, here: dict[str, str], deliver: Callback) -> None:
        try:
            batches = ray.data.read_datasource(
                _QueueSource(self._coordinator), override_num_blocks=1, num_cpus=0, label_selector=here
            )
            _configure(batches.context)
            results = batches.map_batches(
                TaggingActor,
                fn_constructor_args=(self._coordinator, setup),
                batch_size=1,
                batch_format="pyarrow",
                compute=ray.data.ActorPoolStrategy(
                    size=self.capacity.actors, max_tasks_in_flight_per_actor=2
                ),
                num_cpus=1,
                num_gpus=self.capacity.gpus,
                label_selector=self.capacity.label_selector,
            )
            for block in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for result in block["result"]:
                    deliver(pickle.loads(result.as_py()))
        except BaseException as error:
            self.error = error


def _configure(context: ray.data.DataContext) -> None:
    context.target_max_block_size = 1  # Pass each batch on at once, instead of gathering 128 MB of them.
    context.execution_no_progress_timeout_s = -1  # One long document may take hours. Actors watch for hangs.
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
