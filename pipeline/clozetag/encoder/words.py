"""A vocabulary's pieces as words."""

from clozetag.encoder.vocabulary import Vocabulary


def single_pieces(vocabulary: Vocabulary) -> dict[int, str]:
    """By id, the pieces that stand by themselves in a text: neither special ones nor the ends of words."""
    tokenizer = vocabulary._tokenizer
    pieces = tokenizer.decode_batch([[index] for index in range(tokenizer.get_vocab_size())])
    return {index: piece.strip() for index, piece in enumerate(pieces) if vocabulary.ids(piece) == [index]}


def whole_words(vocabulary: Vocabulary, *, capital_nouns: bool) -> list[str]:
    """The ordinary words that are one piece. A word with a capital is a name, unless every noun has one."""
    if not capital_nouns:
        return vocabulary.whole_words
    pieces = single_pieces(vocabulary).values()
    return [word for word in pieces if len(word) > 2 and word.isalpha() and word[1:].islower()]
