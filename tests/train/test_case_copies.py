from clozetag.labels.examples import Example, Label
from clozetag.train.case_copies import case_copies


def test_copies_take_the_cases_by_turns_and_keep_their_labels():
    example = Example("Kim's unit left NATO.", (), (Label("person", 0, 3), Label("organization", 16, 20)))
    copies = list(case_copies([example] * 3))
    assert [one.text for one in copies] == [
        "KIM'S UNIT LEFT NATO",
        "Kim's Unit Left NATO",
        "kim's unit left nato",
    ]
    assert all(one.sections == example.sections for one in copies)


def test_a_labelled_full_stop_stays():
    (copy,) = case_copies([Example("Ask Acme Inc.", (), (Label("organization", 4, 13),))])
    assert copy.text == "ASK ACME INC."


def test_no_copy_shifts_offsets_or_repeats_its_example():
    assert list(case_copies([Example("Groß left.", (), ()), Example("Rates Rise", (), ())])) == []
