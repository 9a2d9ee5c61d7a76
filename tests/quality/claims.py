"""Runs the check of citations over `claims.txt`: `python -m tests.quality.claims` prints the held-out figures."""

from pathlib import Path

from citewell.models.catalog import Models
from citewell.research.answers.shown import Shown
from citewell.research.answers.support import Checker, Standing
from citewell.settings import Settings
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget
from tests.search.indexing import with_rows


def labelled(held_out):
    """Each passage, a claim about it, and whether that is true."""
    _, *blocks = Path(__file__).with_suffix(".txt").read_text().strip().split("\n\n")
    for passage, *claims in (block.split("\n") for block in blocks[held_out::2]):
        yield from ((passage[2:].replace("\\n", "\n"), claim[2:], claim[0] == "+") for claim in claims)


def verdicts(models, held_out):
    """Each claim, whether it is true, and what the check made of it."""
    for passage, claim, is_true in labelled(held_out):
        source = with_rows(Evidence(text=passage, score=1, file_id="fil_a", path="/a.md"))
        checker = Checker("What happened?", Shown([source]), models, Budget())
        yield claim, is_true, checker.judge(claim, [source]).standing


def shares(found):
    """Of the true claims, and of the nearly right ones: how many were accepted, and how many there are."""
    accepted = [
        [verdict is Standing.SUPPORTED for _, truth, verdict in found if truth is wanted] for wanted in (True, False)
    ]
    return [(sum(some), len(some)) for some in accepted]


if __name__ == "__main__":
    true, nearly = shares(list(verdicts(Models(Settings()), held_out=True)))
    print("True claims shown as checked: {} of {}. Nearly right ones accepted: {} of {}.".format(*true, *nearly))
