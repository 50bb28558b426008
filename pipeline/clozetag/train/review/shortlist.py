"""A bounded draw of an output folder's tagged sentences, in which a rare type is whole."""

import itertools
from operator import itemgetter

from clozetag.document import Mention
from clozetag.tables.records import ModelRecord
from clozetag.tables.tables import SENTENCE_KEY, Tables
from clozetag.train.review.selection import LONGEST_SENTENCE, Sentence

MENTIONS = 40_000

# Rows of an earlier model may have types that the labelling config lacks.
_DRAW = f"""
WITH known AS NOT MATERIALIZED (
    SELECT *, {SENTENCE_KEY} AS lot FROM mentions
    WHERE list_contains(if(section = 'events', $events::TEXT[], $entities::TEXT[]), type)
),
strides AS (SELECT section, type, ceil(count(*) / $each)::UBIGINT AS stride FROM known GROUP BY ALL),
drawn AS (SELECT lot FROM known JOIN strides USING (section, type) WHERE lot % stride = 0)
SELECT source, doc_id, sentence_start, sentence,
    section, type, text, start_char - sentence_start, end_char - sentence_start, score
FROM known SEMI JOIN drawn USING (lot)
WHERE length(sentence) BETWEEN 1 AND {LONGEST_SENTENCE}
ORDER BY lot, source, doc_id, sentence_start, sentence, start_char, type
"""


def shortlist(tables: Tables, model: ModelRecord, wanted: int) -> list[Sentence]:
    """Each with all of its mentions. There are many times `wanted`, if the folder has them."""
    each = max(MENTIONS, 20 * wanted) // len([*model.event_types, *model.entity_types])
    parameters = {"events": model.event_types, "entities": model.entity_types, "each": max(each, 2 * wanted)}
    sentences = []
    for (source, doc_id, _, text), rows in itertools.groupby(
        tables.rows(_DRAW, parameters), itemgetter(slice(4))
    ):
        sentences.append(sentence := Sentence(text, [], [], source, doc_id))
        for row in rows:
            getattr(sentence, row[4]).append(Mention(*row[5:]))
    return sentences
