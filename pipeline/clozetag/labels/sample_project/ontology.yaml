# What to find. Replace these types with your own, then run `clozetag check --config conf/train.yaml`.
# examples.jsonl and held-out.jsonl are labelled with these types, so replace or drop them too.
# The companies and stories in this project's sample files are invented, and its examples are model-labelled.

# The language of your text: en, or de for German.
language: en

# An event is found by its trigger, the word that says what happened: "Tern *bought* Skua".
events:
  acquisition:
    # A few single words that name the event. Give each word to one type only.
    words: [acquisition, takeover, buyout]
    # All else is optional.
    description: One company buys another.
    # Triggers that you know of. Left out, they are taken from the examples.
    keywords: [bought, acquired]
    # The least score of a mention, 0 to 1. Raise it for fewer and surer mentions.
    # threshold: 0.7

  # The short form is the words alone.
  layoff: [layoff, dismissal]
  recall: [recall, withdrawal]

# An entity is a name or a term. What is of none of your types is left untagged.
entities:
  company:
    # Words that complete "Tern Freight is a ___."
    words: [company, firm]
    # What a mention can be: proper_nouns, noun_phrases, dates, numerals or ordinals. Left out, inferred.
    candidates: [proper_nouns]
    # Names that are always tagged.
    # terms: [Tern Freight, Skua Marine]

  # A name alone will do, if it says what the type is.
  location:
