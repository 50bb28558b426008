"""Paths and rule-based models for tests that run `annotate`."""

import pytest

from annotate_helpers import rule_model


@pytest.fixture
def corpus(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def model(tmp_path):
    return rule_model(tmp_path, "first")


@pytest.fixture
def new_model(tmp_path):
    return rule_model(tmp_path, "the-second")
