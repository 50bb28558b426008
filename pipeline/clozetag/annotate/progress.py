"""A run's progress: a bar on a terminal, and a line now and then in a log."""

import time

from rich import progress as bars

from clozetag.labels.problems import counted
from clozetag.services.terminal import err

LOG_SECONDS = 30


class Progress:
    def __init__(self) -> None:
        self._block = bars.Progress(
            bars.TextColumn("{task.description}"),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
            console=err,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not err.is_terminal,
        )
        self._task = self._block.add_task("")
        self._documents = self._wanted = 0
        self._logged = time.monotonic()

    def reading(self, sources: int) -> None:
        self._begin(f"Reading {counted(sources, 'source')}", sources)

    def read(self, *, sources: int = 0, documents: int = 0) -> None:
        self._documents += documents
        self._advance(f"Reading: {counted(self._documents, 'document')}", sources)

    def tagging(self, documents: int, words: int) -> None:
        self._wanted = documents
        self._begin("Starting the actors", words + documents)
        if not err.is_terminal:
            err.print(f"Tagging {counted(documents, 'document')} ({counted(words, 'word')}).")

    def tagged(self, documents: int, words: int) -> None:
        self._documents += documents
        self._advance(f"Tagged {self._documents:,} of {counted(self._wanted, 'document')}", words + documents)

    def close(self) -> None:
        if err.is_terminal:
            self._block.stop()

    def _begin(self, description: str, total: int) -> None:
        self._documents = 0
        self._block.reset(self._task, total=total, description=description)
        self._block.start()

    def _advance(self, description: str, steps: int) -> None:
        if err.is_terminal:
            self._block.update(self._task, description=description, advance=steps)
        elif time.monotonic() - self._logged >= LOG_SECONDS:
            self._logged = time.monotonic()
            err.print(f"{description}.")
