"""Words a second of the taggers that we compare with. Each runs in fresh processes, on all the cores."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

WARM_UP = "Maria Lopez opened a bakery in Lima on Monday."
# Enough for a peer's batches to be full when documents are short.
WORDS_A_CALL = {"direct": 1000, "spaCy": 20_000}
SPACY_BATCH = 64


def words_per_second(peer: str, texts: Sequence[str], seconds: float, cores: int) -> float:
    """On the first of the texts, for about this long. Start-up, reading and writing are left out.

    The direct implementation has a thread for each core. spaCy is faster with a process for each.
    """
    processes = cores if peer == "spaCy" else 1
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        futures = [
            pool.submit(_rate, peer, texts[n::processes], seconds, cores // processes)
            for n in range(processes)
        ]
        return sum(future.result() for future in futures)


def _rate(peer: str, texts: Sequence[str], seconds: float, threads: int) -> float:
    from threadpoolctl import threadpool_limits

    tag = _direct(threads) if peer == "direct" else _spacy()
    with threadpool_limits(threads):
        tag([WARM_UP])
        began, words = time.perf_counter(), 0
        for chunk in _chunks(texts, WORDS_A_CALL[peer]):
            tag(chunk)
            words += sum(len(text.split()) for text in chunk)
            if time.perf_counter() - began > seconds:
                break
        return words / (time.perf_counter() - began)


def _direct(threads: int):
    import torch
    from direct import DirectTagger

    torch.set_num_threads(threads)
    return DirectTagger().tag


def _spacy():
    import spacy

    from clozetag.text.pos import pos_model_folder

    # Its NER has its own encoder, and needs no other component.
    nlp = spacy.load(pos_model_folder(), enable=["ner"])
    return lambda texts: [document.ents for document in nlp.pipe(texts, batch_size=SPACY_BATCH)]


def _chunks(texts: Sequence[str], words: int) -> Iterator[list[str]]:
    chunk, size = [], 0
    for text in texts:
        chunk.append(text)
        if (size := size + len(text.split())) >= words:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
