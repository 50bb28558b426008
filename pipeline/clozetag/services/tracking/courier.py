"""The process that carries records to MLflow: `python -m clozetag.services.tracking.courier RECORD`.

It starts with the run, so MLflow's slow import overlaps the work, and a store that hangs holds up only
this process. It sends the run's record as it grows, and those that earlier runs left. Its standard input
closes when the run ends or is killed; it then sends the rest, and prints its outcome as JSON.
"""

import contextlib
import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from clozetag.services.locks import locked
from clozetag.services.tracking.delivery import Delivery, RecordRefusedError
from clozetag.services.tracking.records import Record, waiting_records
from clozetag.services.tracking.store import Store, describe_failure

POLL_SECONDS = 2
RETRY_SECONDS = 30
# How long the end of a run is held up at most, should a store neither answer nor time out.
SERVER_SECONDS = 20
DATABASE_SECONDS = 60
MODEL_SECONDS = 900


class Courier:
    def __init__(self, record: Record) -> None:
        self.store = Store.from_environment()
        self.record = record
        self.run_ended = threading.Event()
        self.outcome: dict[str, Any] = {"failure": "it did not answer in time", "warnings": []}
        self.delivery: Delivery | None = None
        self.earlier = [other for other in waiting_records(record.folder.parent) if other != record]

    def work(self) -> None:
        with locked(self.record.folder, wait=True):
            while True:
                ended = self.run_ended.is_set()
                try:
                    self._round(ended)
                except RecordRefusedError as error:
                    self._drop(self.record, error)
                    self.outcome |= {"failure": None, "run_id": None}
                    return
                except Exception as error:
                    self.outcome["failure"] = describe_failure(error)
                    if self.run_ended.is_set():
                        return
                    self.run_ended.wait(RETRY_SECONDS)
                else:
                    if ended:
                        return
                    self.run_ended.wait(POLL_SECONDS)

    def _round(self, ended: bool) -> None:
        self.delivery = self.delivery or Delivery(self.store)
        self.outcome |= self.delivery.send(self.record, ended=ended)
        if ended:
            self.record.discard()
            self.outcome["failure"] = None
        while self.earlier:
            self._send_earlier(self.delivery, self.earlier.pop(0))

    def _send_earlier(self, delivery: Delivery, record: Record) -> None:
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(locked(record.journal))
                stack.enter_context(locked(record.folder))
            except OSError:
                return  # Its run is alive, or another courier has it.
            try:
                delivery.send(record, ended=True)
                record.discard()
            except RecordRefusedError as error:
                self._drop(record, error)
            except Exception as error:
                self.outcome["warnings"].append(
                    f"MLflow did not take the earlier run in {record.folder}: {describe_failure(error)}."
                )

    def _drop(self, record: Record, error: RecordRefusedError) -> None:
        record.discard()
        self.outcome["warnings"].append(f"{record.folder.name} is not recorded: {error}.")

    def patience(self) -> float:
        if any(record.model.exists() for record in waiting_records(self.record.folder.parent)):
            return MODEL_SECONDS
        return DATABASE_SECONDS if self.store.database else SERVER_SECONDS


def main() -> None:
    report, sys.stdout = sys.stdout, sys.stderr
    courier = Courier(Record(Path(sys.argv[1])))
    worker = threading.Thread(target=courier.work, daemon=True)
    worker.start()
    sys.stdin.read()
    courier.run_ended.set()
    worker.join(courier.patience())
    with contextlib.suppress(BrokenPipeError):
        print(json.dumps(courier.outcome), file=report, flush=True)
    os._exit(0)  # Neither a stuck thread nor unloading MLflow is worth waiting for.


if __name__ == "__main__":
    main()
