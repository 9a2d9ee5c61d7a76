"""A model that says whether a claim follows from a text. It is reliable on a sentence or two, not on a page."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from citewell.errors import ModelError
from citewell.models.download import CONFIG
from citewell.models.encoder import load_encoder
from citewell.work.budget import Budget

_MAX_TOKENS = 256


class Inference(NamedTuple):
    """Probabilities. What is left of 1 is the chance that the text does not say."""

    follows: float
    contradicts: float


class Entailment:
    def __init__(self, folder: Path) -> None:
        self._encoder = load_encoder(folder, _MAX_TOKENS)
        labels = json.loads((folder / CONFIG).read_bytes()).get("id2label", {})
        classes = {name.lower(): int(number) for number, name in labels.items()}
        if "entailment" not in classes:
            raise ModelError("CITEWELL_ENTAILMENT_MODEL must name a model that has a label called `entailment`.")
        self._follows, self._contradicts = classes["entailment"], classes.get("contradiction")

    def infer(self, pairs: Sequence[tuple[str, str]], budget: Budget) -> list[Inference]:
        """For each text and claim."""
        inferences = []
        for logits in self._encoder.run(pairs, budget):
            odds = np.exp(logits - logits.max())
            chances = (odds / odds.sum()).tolist()
            against = 0.0 if self._contradicts is None else chances[self._contradicts]
            inferences.append(Inference(chances[self._follows], against))
        return inferences
