"""All that belongs to a language, as data: a folder for each, and `other` for those without one."""

from clozetag.text.languages.naming import guess_language, language_code, language_name, language_names
from clozetag.text.languages.rules import Language, rules_of, supported_languages

__all__ = [
    "Language",
    "guess_language",
    "language_code",
    "language_name",
    "language_names",
    "rules_of",
    "supported_languages",
]
