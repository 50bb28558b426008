"""A vocabulary's pieces as words."""

from clozetag.encoder.vocabulary import Vocabulary


def piece_texts(vocabulary: Vocabulary) -> list[str]:
    """By id, each piece as it reads. A special piece is empty."""
    tokenizer = vocabulary._tokenizer
    pieces = tokenizer.decode_batch([[index] for index in range(tokenizer.get_vocab_size())])
    return [piece.strip() for piece in pieces]


def whole_words(vocabulary: Vocabulary, *, capital_nouns: bool) -> list[str]:
    """The ordinary words that are one piece. A word with a capital is a name, unless every noun has one."""
    if not capital_nouns:
        return vocabulary.whole_words
    return [
        word
        for index, word in enumerate(piece_texts(vocabulary))
        if len(word) > 2 and word.isalpha() and word[1:].islower() and vocabulary.ids(word) == [index]
    ]
