"""Collections with "find every…" questions, each split into those that weights are fitted on and those held out."""

import html
import json
import random
from pathlib import Path
from typing import NamedTuple

from tests.quality import causes, labelled, public_sets, reports
from tests.quality.public_sets import Question
from tests.shared_data import shared

SETS = Path(__file__).with_name("sets") / "causes"


class Trial(NamedTuple):
    name: str
    files: dict[str, str | bytes]
    fitted: list[Question]
    held_out: list[Question]


def _trial(name, rows, questions, *, fitted):
    """Takes (labels, text) for each file, and {question: label}. `fitted` slices the questions."""
    files = {f"/{number}.md": text for number, (_, text) in enumerate(rows)}
    asked = [
        Question(text, {f"/{number}.md" for number, (labels, _) in enumerate(rows) if label in labels})
        for text, label in questions.items()
    ]
    return Trial(name, files, asked[fitted], [question for question in asked if question not in asked[fitted]])


ALL, NONE, EVERY_OTHER = slice(None), slice(0), slice(None, None, 2)
FITTED = ("claims", "vans", "leavers", "crops", "outages", "parcels")


def _headed(path):
    """{heading: the lines under it}."""
    sections = (section.strip().splitlines() for section in path.read_text().split("\n## ")[1:])
    return {heading: lines for heading, *lines in sections}


def written(name):
    """Reports that were each written alone, with no title."""
    reports = _headed(SETS / f"{name}.txt")
    rows = [([question], text) for question, texts in reports.items() for text in texts]
    return _trial(name, rows, {question: question for question in reports}, fitted=ALL if name in FITTED else NONE)


def generated(name, total=300, seed=0):
    rows = [([kind], text) for kind, text in causes.written(name, total, seed)]
    questions = {text: kind for kind, (texts, *_) in causes.SETS[name][0].items() for text in texts}
    return _trial(name, rows, questions, fitted=ALL if name in FITTED else NONE)


def near_causes():
    """Causes that are told in nearly the same words."""
    rows = [([cause], text) for cause, text in reports.reports(300, {}, seed=1)]
    questions = {
        "Find every incident in which a service ran out of memory.": "memory",
        "Which outages were caused by running out of database connections?": "connections",
        "Find every incident caused by an expired password.": "password",
        "How many outages were caused by running out of memory?": "memory",
        "Find every incident in which a service ran out of disk space.": "disk",
        "Find every incident caused by high CPU usage.": "processor",
    }
    return _trial("near-causes", rows, questions, fitted=ALL)


def absent(name):
    """Questions that no file of that set matches: those fitted on, and those held out."""
    questions = [Question(text, set()) for text in _headed(SETS / "absent.txt").get(name, ())]
    return questions[::2], questions[1::2]


def mixed():
    """(path, content, the kinds that it is, the kinds that it might be called) for files of many kinds."""
    messages = json.loads((shared("themes") / "groups.jsonl").read_text().splitlines()[-1])["texts"]
    examples = Path(__file__).parents[2] / "examples"

    def untitled(name):
        return [text.partition("\n\n")[2] for _, text in causes.written(name, 16)]

    groups = [
        (list(public_sets.corpus("osha-accidents").values())[::40], "incident", "report"),
        (
            [data for path, data in public_sets.incident_reports().items() if path.endswith(".md")],
            "incident outage report",
            "ticket",
        ),
        ([path.read_bytes() for path in sorted(examples.glob("incidents/*.md"))], "incident outage report", "ticket"),
        (untitled("outages"), "incident outage", "ticket report"),
        ([path.read_bytes() for path in sorted(examples.glob("agreements/*"))], "contract agreement", ""),
        ([path.read_bytes() for path in sorted(shared("agreements").glob("files/*"))[:24]], "contract agreement", ""),
        ([message["text"] for message in messages[::6]], "ticket", "complaint email incident"),
        (untitled("parcels"), "complaint", "ticket email incident"),
        ([text for _, text in causes.written("tickets", 12)], "ticket", "complaint incident outage report"),
        (list(public_sets.corpus("hotpotqa").values())[::300], "article", "report"),
    ]
    rows = [(data, kinds.split(), either.split()) for texts, kinds, either in groups for data in texts]
    yield from ((f"/{n}.{'pdf' if row[0][:4] == b'%PDF' else 'md'}", *row) for n, row in enumerate(rows))
    by_name = {
        ".eml": "email",
        "msa": "contract agreement",
        "contract": "contract agreement",
        "incident": "incident",
        "flood": "incident",
        "board": "meeting",
        "senate": "meeting",
        "standup": "meeting",
        "invoices": "invoice",
        "helpdesk": "ticket",
    }
    for drive in ("freight", "dairy", "college"):
        for path, data in labelled.files_of(drive).items():
            kinds = next((kinds for part, kinds in by_name.items() if part in path), "").split()
            yield f"/{drive}{path}", data, kinds, ["report", *(["outage"] if "incident" in kinds else [])]


def accidents():
    questions = public_sets.questions("osha-accidents")
    return Trial("osha-accidents", public_sets.corpus("osha-accidents"), questions[::2], questions[1::2])


def incidents():
    files = public_sets.incident_reports()
    questions = [
        Question(text, {path for path in files if any(part in path for part in parts)})
        for text, parts in _headed(SETS / "incidents.txt").items()
    ]
    return Trial("incidents", files, questions[::2], questions[1::2])


def news(folder):
    """`folder` has a folder of text files for each topic, as the BBC News set of Greene and Cunningham (2006) does."""
    articles = [(path.parent.name, path.read_text(errors="replace")) for path in sorted(folder.glob("*/*"))]
    words = {"sports": "sport", "tech": "technology"}
    questions = {f"Find every article about {words.get(label, label)}.": label for label, _ in articles}
    for seed, (name, total, paragraphs) in enumerate((("news", 400, None), ("news, openings", 1000, 2))):
        sample = random.Random(seed).sample(articles, min(total, len(articles)))
        rows = [([label], "# " + "\n\n".join(text.split("\n\n")[:paragraphs])) for label, text in sample]
        yield _trial(name, rows, questions, fitted=NONE)


def reuters(folder):
    """`folder` has the ApteMod part of Reuters-21578, laid out as NLTK's `reuters` corpus is."""
    rows = []
    for name, *labels in map(str.split, (folder / "cats.txt").read_text().splitlines()):
        title, _, body = html.unescape((folder / name).read_text("latin-1")).partition("\n")
        rows.append((labels, f"# {title}\n\n{' '.join(body.split())}"))
    topics = (line.split(" ", 1) for line in _headed(SETS / "reuters.txt")["Topics"])
    return _trial(
        "reuters", rows, {f"Find every story about {words}.": label for label, words in topics}, fitted=EVERY_OTHER
    )
