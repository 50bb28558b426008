"""The forward pass of spaCy's small convolutional tagger, on its own weights, several times as fast.

spaCy's layers prepare for backpropagation even when they predict, and work on whole batches, which fall out
of the cache. Here all sentences form one column of rows, taken in blocks of a fixed size. That also fixes the
order of every sum, so that a sentence's tags cannot depend on its batch.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

if TYPE_CHECKING:
    from spacy.language import Language

FEATURES = ["NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"]
_BLOCK = 256

Floats = NDArray[np.float32]


def is_supported(nlp: "Language", component: str) -> bool:
    """Whether the pipeline is built like en_core_web_sm, with no word vectors or transformer."""
    if "tok2vec" not in nlp.pipe_names:
        return False
    model = nlp.get_pipe_config("tok2vec")["model"]
    embed, encode = model.get("embed", {}), model.get("encode", {})
    tagger = nlp.get_pipe_config(component)["model"]
    return (
        embed.get("@architectures") == "spacy.MultiHashEmbed.v2"
        and embed["attrs"] == FEATURES
        and not embed["include_static_vectors"]
        and encode.get("@architectures") == "spacy.MaxoutWindowEncoder.v2"
        and encode["window_size"] == 1
        and tagger.get("tok2vec", {}).get("@architectures") == "spacy.Tok2VecListener.v1"
    )


class _Maxout:
    """A maxout layer, then layer normalisation."""

    def __init__(self, maxout: Any, norm: Any) -> None:
        weights = maxout.get_param("W")  # (width, pieces, inputs)
        self.weights = np.ascontiguousarray(weights.transpose(1, 2, 0))
        self.bias = np.ascontiguousarray(maxout.get_param("b").T[:, None, :])
        self.gain, self.shift = norm.get_param("G"), norm.get_param("b")

    def __call__(self, rows: Floats) -> Floats:
        pieces = rows @ self.weights  # (pieces, rows, width)
        pieces += self.bias
        out: Floats = pieces.max(axis=0)
        width = out.shape[1]
        out -= (np.einsum("ij->i", out) / width)[:, None]
        out *= ((np.einsum("ij,ij->i", out, out) / width + 1e-8) ** -0.5)[:, None]
        out *= self.gain
        out += self.shift
        return out


class PosNetwork:
    def __init__(self, nlp: "Language", component: str) -> None:
        tok2vec, tagger = nlp.get_pipe("tok2vec").model, nlp.get_pipe(component).model  # type: ignore[attr-defined]

        def layers(name: str) -> list[Any]:
            return [layer for layer in tok2vec.walk(order="dfs_pre") if layer.name == name]

        self._ops = tok2vec.ops
        self._tables = [(layer.get_param("E"), layer.attrs["seed"]) for layer in layers("hashembed")]
        self._mix, *self._convolutions = map(_Maxout, layers("maxout"), layers("layernorm"))
        softmax = tagger.get_ref("softmax")
        self._output, self._bias = np.ascontiguousarray(softmax.get_param("W").T), softmax.get_param("b")
        self._threads = ThreadpoolController()

    def scores(self, features: NDArray[np.uint64], lengths: list[int]) -> Iterator[Floats]:
        """Logits (words, tags), a block at a time, of `features` (words, FEATURES) in sentences this long."""
        # As in spaCy, zero rows as wide as the receptive field keep the sentences apart.
        padding = len(self._convolutions)
        step = _BLOCK - 2 * padding
        rows = np.arange(len(features)) + padding * np.repeat(np.arange(1, len(lengths) + 1), lengths)
        size = len(features) + padding * len(lengths)
        column = np.zeros((len(FEATURES), size + _BLOCK), np.uint64)
        column[:, rows] = features.T
        is_word = np.zeros(size + _BLOCK, bool)
        is_word[rows] = True
        # The matrices are too small to parallelise, and idle BLAS threads would spin against the encoder's.
        with self._threads.limit(limits=1, user_api="blas"):
            for start in range(0, size - padding, step):
                block = slice(start, start + _BLOCK)
                scores = self._forward(column[:, block], is_word[block])
                yield scores[padding:-padding][is_word[block][padding:-padding]]

    def _forward(self, features: NDArray[np.uint64], is_word: NDArray[np.bool]) -> Floats:
        embeddings = [
            self._ops.gather_add(table, self._ops.hash(ids, seed) % len(table))
            for ids, (table, seed) in zip(features, self._tables, strict=True)
        ]
        states = self._mix(np.concatenate(embeddings, axis=1)) * is_word[:, None]
        windows = np.zeros((_BLOCK, 3, states.shape[1]), np.float32)
        for convolution in self._convolutions:
            windows[1:, 0], windows[:, 1], windows[:-1, 2] = states[:-1], states, states[1:]
            states += convolution(windows.reshape(_BLOCK, -1))
        return states @ self._output + self._bias
