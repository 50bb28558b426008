"""The fixed numbers in a model's arithmetic. Its config stores them, so an edit here reaches new models only.

Unless a field says otherwise, its value was chosen on the development sets.
"""

from pydantic import BaseModel


class EventConstants(BaseModel, frozen=True):
    cloze_weight: float = 0.1
    """The weight of the mask's logit beside the log odds of the sentence's best word."""
    similarity_prior: tuple[float, ...] = (3.0, 3.0, 2.5, 4.0, 5.0)
    """The prior weights of a word's similarities, in the order of `Evidence.forward`."""
    bias_prior: float = -10.0
    """The prior log odds that a word unlike any trigger is one."""
    hint_prior: tuple[tuple[float, ...], ...] = (
        (0.0, 0.0, 0.0, 0.0),
        (0.0, 1.5, 0.0, 3.0),
        (-1.5, 1.5, 10.0, 0.0),
    )
    """For the tags O, B and I, the CRF's prior weights of the four hints."""
    best_word_hint: tuple[float, float] = (2.0, -2.0)
    """The log odds that an identified type's best word is shifted to, and the greatest shift subtracted."""
    hint_range: tuple[float, float] = (-4.0, 3.0)
    """A word's log odds are clamped to this before the CRF reads them."""
    join_ramp: tuple[float, float] = (3.0, -1.0)
    """The slope and intercept from a cosine to a join: a third counts for nothing, two thirds in full."""
    description_pieces: int = 64
    """The most pieces of a description or of keywords in a localization prompt."""


class EntityConstants(BaseModel, frozen=True):
    temperature: float = 0.7
    """Of the verbalizers' logits, in a typer with a probe."""
    cloze_weight: float = 0.5
    """The weight of the cloze's logits beside the probe's."""
    term_bonus: float = 8.0
    """By how much a listed term's logit exceeds all others: enough to be nearly certain."""
    name_pieces: int = 24
    """The most pieces of a candidate in its prompt."""
    max_chars: int = 150
    """A longer candidate is dropped: it is an address, a hash or a table's row."""


class SpanConstants(BaseModel, frozen=True):
    other_span_logit: float = -6.0
    """The prior logit of a word that is no candidate."""
    logit_per_word: float = -0.5
    """What each further word adds to that."""


class Constants(BaseModel, frozen=True):
    events: EventConstants = EventConstants()
    entities: EntityConstants = EntityConstants()
    spans: SpanConstants = SpanConstants()


class StudentConstants(BaseModel, frozen=True):
    steepness: float = 2.0
    """The student's logit for each unit of the teacher's, so that most of a target is its yes or no."""
    shape_scale: float = 3.0
    """The size of a word's one-hot shape features, beside embeddings whose dimensions are of size 1."""
    max_word_chars: int = 40
    """A longer word is read by its beginning."""
