"""What differs between families of language model: how they load, and which pieces may see which."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from clozetag.errors import UsageError


class Layout(NamedTuple):
    """A batch of packs (see `packs.py`), on the model's device."""

    ids: Tensor  # [packs, length]
    positions: Tensor  # [packs, length]
    visible: Tensor  # [packs, 1, length (from), length (to)]

    @property
    def ahead(self) -> Tensor:
        """By how many positions a piece is ahead of another: its place in the pack says nothing."""
        return self.positions[:, None, :, None] - self.positions[:, None, None, :]


def _both_ways(layout: Layout, tokenizer: Any, config: Any) -> Any:
    return layout.visible


def _with_window(layout: Layout, tokenizer: Any, config: Any) -> Any:
    """Most of ModernBERT's layers see only nearby pieces, and transformers takes our mask as final."""
    near = layout.ahead.abs() <= config.sliding_window
    return {"full_attention": layout.visible, "sliding_attention": layout.visible & near}


def _backwards(layout: Layout, tokenizer: Any, config: Any) -> Any:
    """A prompt goes on from the text, so the text's closing piece is hidden from it."""
    closing = (layout.ids == tokenizer.eos_token_id) & (layout.positions > 0)
    itself = torch.eye(layout.ids.shape[1], dtype=torch.bool, device=layout.ids.device)
    return layout.visible & (layout.ahead > 0) & ~closing[:, None, None, :] | itself


class Family(NamedTuple):
    attention_mask: Callable[[Layout, Any, Any], Any] = _both_ways
    masked: bool = True


# Others may place a piece by its index, not its position. Packs would then give wrong answers, silently.
FAMILIES = {
    "bert": Family(),
    "distilbert": Family(),
    "roberta": Family(),
    "xlm-roberta": Family(),
    "modernbert": Family(_with_window),
    "gpt2": Family(_backwards, masked=False),
}
_CHOICE = "Set `encoder.backbone` to a BERT, DistilBERT, RoBERTa, ModernBERT or GPT-2 model."


def load_language_model(name: str) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

    def model_class(config: Any) -> Any:
        if config.model_type not in FAMILIES:
            raise UsageError(
                f"The backbone {name!r} is of the unsupported kind {config.model_type}. {_CHOICE}"
            )
        return AutoModelForMaskedLM if FAMILIES[config.model_type].masked else AutoModelForCausalLM

    model, tokenizer, untrained = load_pretrained(name, "encoder.backbone", model_class)
    if untrained:
        raise UsageError(
            f"The backbone {name!r} has no trained masked-language-model head, so it cannot fill a blank. "
            + _CHOICE
        )
    return model, tokenizer


def load_pretrained(
    name: str, setting: str, model_class: Callable[[Any], Any], **options: Any
) -> tuple[Any, Any, set[str]]:
    """The model, its tokenizer, and the weights that it came without. A failure names the `setting`."""
    from transformers import AutoConfig, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    # The cache comes first: otherwise the hub is asked for a newer revision on every run.
    for local in (True, False):
        where: dict[str, Any] = {"local_files_only": local, "trust_remote_code": False}
        try:
            kind = model_class(AutoConfig.from_pretrained(name, **where))
            tokenizer = AutoTokenizer.from_pretrained(name, **where)
            # By default, transformers runs kernels from the hub once a model trains on a GPU.
            model, report = kind.from_pretrained(
                name, dtype=torch.float32, use_kernels=False, output_loading_info=True, **where, **options
            )
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
        else:
            model.config.use_cache = False
            return model, tokenizer, set(report["missing_keys"])
    raise UsageError(f"The model {name!r} did not load: {cause} Check `{setting}`.")
