"""Settings of the encoder."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from clozetag.settings import Settings

RuntimeName = Literal["auto", "int8", "bf16", "fp32"]
Combine = Literal["mean", "max", "logsumexp", "weighted"]
MASK, TOKEN = "[MASK]", "[TOKEN]"


def _with_blanks(*blanks: str) -> AfterValidator:
    def check(template: str) -> str:
        if any(template.count(blank) != (blank in blanks) for blank in (MASK, TOKEN)) or len(template) > 200:
            raise ValueError(f"a template has one {' and one '.join(blanks)}, in at most 200 characters")
        return template

    return AfterValidator(check)


EventTemplate = Annotated[str, _with_blanks(MASK)]
EntityTemplate = Annotated[str, _with_blanks(TOKEN, MASK)]


class EncoderSettings(Settings):
    backbone: str = "FacebookAI/roberta-base"
    """A BERT, DistilBERT, RoBERTa, ModernBERT or GPT-2 model: its Hugging Face name, or a folder."""
    packed: bool = True
    """Encode a sentence once for all its prompts. If false, once for each prompt, as the papers do."""
    window: int = Field(default=128, ge=16, le=256)
    """The most word pieces read at once. A longer sentence is read in overlapping windows."""
