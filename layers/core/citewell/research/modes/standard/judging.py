"""The signals by which the chance that the chosen candidate is right is estimated.

The reader says "no answer" both to a near miss and to a question in other words than the file's. So the signals also
say which of the question's words the passage lacks, and whether it has their meaning.
"""

import re

from citewell.models.catalog import Embedder
from citewell.research.answers.fitting import fits
from citewell.research.modes.standard.reading import Candidate
from citewell.research.plans.plan import Plan
from citewell.search.focus import Focus
from citewell.search.links import Links
from citewell.search.synonyms import in_another_sense, said_otherwise
from citewell.text.words import STOP_WORDS, key_terms, terms, with_parts
from citewell.work.budget import Budget

_WORD = re.compile(r"[a-z]{2,}")
_MISSING_COMPARED = 6
_OFFERED_COMPARED = 40
_SAME_MEANING_FROM = 0.8


def signals(best: Candidate, focus: Focus, embedder: Embedder, budget: Budget) -> dict[str, float]:
    links, view, row, plan = focus.links, focus.view, best.row, best.asked
    has = set(terms(with_parts(f"{best.text} {best.quote.path}"))) - in_another_sense(plan.terms, best.text)
    missing = plan.terms - has - said_otherwise(plan.asking, has)
    unknown = {term for term in missing if view.rarity(term) > links.rarest}
    firm = [target for target in focus.targets if target.specific.is_firm and target not in focus.listed()]
    names = [target for target in firm if target.specific.kind == "name"]
    exact = [target for target in firm if target not in names]
    # The reader was trained on short facts. It may speak for an explanation, and not against one.
    # Nor was it trained on questions that tell a story, so there its doubt counts little.
    margin = max(best.margin, 0 if plan.ask.kind == "explain" else -5 if plan.is_narrated else -20) / 10

    sentence = f"{best.quote.title} {best.quote.heading or ''}. {best.sentence}"
    shortened = " ".join(word for word in plan.asking.split() if missing.isdisjoint(key_terms(word)))
    whole, less, said = embedder.embed([plan.asking, shortened or "a", sentence], budget)
    return {
        "margin": margin,
        "sure": min(max(margin, 0), 1.5),
        # The reader had every word that it needed, so its "no answer" counts in full.
        "doubt_despite_words": 0 if missing else min(margin, 0),
        "misfit": not fits(plan.type, best.words, best.sentence),
        "in_passage": 1 - links.weight(missing) / max(links.weight(plan.terms), 1e-9),
        # A story is told in the asker's own words.
        "unknown_words": min(len(unknown), 3) * (not plan.is_narrated),
        "words_elsewhere": min(links.weight(missing - unknown), 2),
        "unlike_words": _unlike(best, plan, missing, links, embedder, budget),
        # A word that brings the question closer to the sentence is there in another wording.
        "reworded": 3 * float((whole - less) @ said) if unknown else 0,
        "meaning": float(whole @ said),
        "unmatched": bool(focus.unmatched),
        "name_absent": any(target.fit(row) < 0.25 and not target.is_subject_at(row) for target in names),
        "exact_missing": 1 - min((max(one.in_passage(row), one.in_file(row)) for one in exact), default=1),
        "topic": plan.ask.kind in ("about", "brief"),
        "explanation": plan.ask.kind == "explain",
        "yes_or_no": plan.ask.kind == "yes_no",
        "narrated": plan.is_narrated,
        "personal": plan.is_personal,
    }


def _unlike(
    best: Candidate, plan: Plan, missing: frozenset[str], links: Links, embedder: Embedder, budget: Budget
) -> float:
    """How far the missing words are from the passage's closest ones, as a share of the question."""
    asked = dict.fromkeys(_WORD.findall(plan.asking.lower()))
    words = [word for word in asked if missing.intersection(key_terms(word))][:_MISSING_COMPARED]
    written = dict.fromkeys(_WORD.findall(f"{best.sentence} {best.text}".lower()))
    offered = [word for word in written if word not in STOP_WORDS][:_OFFERED_COMPARED]
    if not (words and offered):
        return 0
    vectors = embedder.embed([*words, *offered], budget)
    closest = (vectors[: len(words)] @ vectors[len(words) :].T).max(axis=1).tolist()
    gaps = (
        max(_SAME_MEANING_FROM - cosine, 0) * links.weight(key_terms(word))
        for word, cosine in zip(words, closest, strict=True)
    )
    return sum(gaps) / max(links.weight(plan.terms), 0.5)
