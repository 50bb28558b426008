"""Events after P4E: cloze identification, then CRF localization."""
