import torch

from clozetag.model.events.evidence import Exemplars


def test_similarity_against_a_loop_with_some_exemplars_hidden():
    torch.manual_seed(0)
    vectors, words = torch.nn.functional.normalize(torch.randn(2, 6, 4), dim=2)
    types, hidden = [2, 0, 2, 2, 0, 2], torch.rand(6, 6) < 0.4
    exemplars = Exemplars(3, 4)
    exemplars.keep(vectors, types)

    highest, mean = torch.zeros(2, 6, 3)
    for n, word in enumerate(words):
        for type_ in range(3):
            seen = [m for m, own in enumerate(types) if own == type_ and not hidden[n, m]]
            cosines = [max(float(word @ vectors[m]), 0) for m in seen] or [0]
            highest[n, type_], mean[n, type_] = max(cosines), sum(cosines) / len(cosines)
    torch.testing.assert_close(exemplars(words, hidden), (highest, mean))
