import pytest

from tests.quality.claims import shares, verdicts


@pytest.mark.soak
def test_true_claims_are_kept_and_nearly_right_ones_are_not(models):
    (kept, true), (accepted, nearly_right) = shares(list(verdicts(models, held_out=True)))
    assert (kept / true >= 0.85, accepted / nearly_right <= 0.1) == (True, True)
