"""What `citewell doctor` tries. Each trial takes the path that real work takes."""

import io
import os
import time
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import partial
from typing import Literal, NamedTuple

from PIL import Image

from citewell.client.client import Client
from citewell.errors import CitewellError, ModelError
from citewell.formats.catalog import tesseract_available
from citewell.local.platforms import require_supported_platform
from citewell.models.catalog import Models
from citewell.models.chat import Chat
from citewell.models.download import RERANKER
from citewell.models.vision import describe_image
from citewell.research.answers import model
from citewell.research.answers.findings import Findings
from citewell.research.answers.web import search_web
from citewell.settings import Role, Settings, load_settings
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget, OutOfTime

Trial = Callable[[Budget], str]

_WITHOUT: dict[Role, str] = {
    "openai": "Answers are quoted from the files. Set OPENAI_MODEL to have them written.",
    "extraction": "The graph comes from names, identifiers and links.",
    "relationship": "Relationships come from names that occur together.",
    "vision": "Questions cannot have an image.",
}
_FILES = {
    "/backups.md": "Backups of the orders database are kept for 35 days.",
    "/logs.md": "Logs of the web servers are kept for 14 days.",
}
_QUESTION, _ANSWER = "How long are backups of the orders database kept?", "35"
_TOO_WEAK = "Set OPENAI_MODEL to a larger model that follows instructions, or unset it to have answers quoted."


class Finding(NamedTuple):
    state: Literal["ok", "off", "warning", "failed"]
    subject: str
    detail: str


def check_up(seconds: float) -> Iterator[Finding]:
    try:
        settings = load_settings()
    except CitewellError as error:
        yield Finding("failed", "Settings", error.message)
        return
    yield from _misspelt_settings()
    models = Models(settings)
    try:
        require_supported_platform()
    except CitewellError as error:
        yield Finding("failed", "Platform", error.message)
    else:
        yield _attempt("Embedder", partial(_embed, models), seconds)
        yield _attempt("Reranker", partial(_rerank, models), seconds)
        if settings.models.openai_model:
            yield _attempt("Checks", partial(_load_checks, models), seconds)
    for role, without in _WITHOUT.items():
        subject = f"{role.upper()}_MODEL"
        if chat := models.chat(role):
            trial = partial(_answer, models) if role == "openai" else partial(_see if role == "vision" else _talk, chat)
            yield _attempt(subject, trial, seconds)
        else:
            yield Finding("off", subject, without)
    if settings.models.vision_model or tesseract_available():
        yield Finding("ok", "Scans", f"Read by {'VISION_MODEL' if settings.models.vision_model else 'Tesseract'}.")
    else:
        yield Finding("off", "Scans", "Scans and images cannot be read. Install Tesseract, or set VISION_MODEL.")
    if settings.searxng_url:
        yield _attempt("Web search", partial(_search, settings.searxng_url, models), seconds)
    if os.environ.get("CITEWELL_URL"):
        yield _attempt("Server", _reach_server, seconds)


def _misspelt_settings() -> Iterator[Finding]:
    known = {f"CITEWELL_{name.upper()}" for name in (*Settings.model_fields, "url", "api_key")}
    for name in sorted(os.environ.keys() - known):
        if name.startswith("CITEWELL_"):
            guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, known, 1, 0.8))
            yield Finding("warning", "Settings", f"{name} is not a setting.{guess}")


def _attempt(subject: str, trial: Trial, seconds: float) -> Finding:
    try:
        return Finding("ok", subject, trial(Budget(time.time() + seconds)))
    except OutOfTime:
        return Finding("failed", subject, f"No reply within {seconds:g} seconds. Check its URL, or raise --timeout.")
    except CitewellError as error:
        return Finding("failed", subject, error.message)


def _embed(models: Models, budget: Budget) -> str:
    return f"{models.embedder_name} gives {models.embedder.embed(['A test.'], budget).shape[1]} dimensions."


def _rerank(models: Models, budget: Budget) -> str:
    models.reranker.score("Is this a test?", ["A test."], budget)
    return f"{RERANKER} runs."


def _load_checks(models: Models, _: Budget) -> str:
    """Before the chat model's turn, so that a first download does not count as its time."""
    assert models.reader and models.entailment
    return "The models that check a written answer are loaded."


def _answer(models: Models, budget: Budget) -> str:
    """One question about two invented files, with a run's own prompt and checks."""
    files = enumerate(_FILES.items())
    evidence = [Evidence(text=text, score=1, file_id=f"fil_{n}", path=path) for n, (path, text) in files]
    began = time.monotonic()
    draft = model.write(_QUESTION, Findings(evidence=evidence), models, budget)
    answer = "".join(part for part in draft.parts if isinstance(part, str))
    if any(_ANSWER in claim.text and claim.status == "supported" for claim in draft.claims or ()):
        return f"Answered a test question in {time.monotonic() - began:.1f} s, and its citation holds: {answer[:120]}"
    if draft.outcome == "not_found":
        fault = "It said that its sources do not answer a question that they answer"
    elif draft.warnings:
        fault = f"Its answer to a test question failed the checks. {draft.warnings[-1].rstrip('.')}"
    else:
        fault = f"Asked “{_QUESTION}”, it gave no checked answer of {_ANSWER} days, but “{answer[:200]}”"
    raise ModelError(f"{fault}. {_TOO_WEAK}")


def _talk(chat: Chat, budget: Budget) -> str:
    began = time.monotonic()
    chat.complete("This is a test of the connection.", "Reply with one word.", budget)
    return f"Replied in {time.monotonic() - began:.1f} s."


def _see(chat: Chat, budget: Budget) -> str:
    image = io.BytesIO()
    Image.new("RGB", (64, 64), "red").save(image, "PNG")
    return f"Describes a red square as: {describe_image(chat, 'image/png', image.getvalue(), budget)[:80]}"


def _search(url: str, models: Models, budget: Budget) -> str:
    return f"Gave {len(search_web(url, 'What is a database?', models, budget))} results."


def _reach_server(_: Budget) -> str:
    with Client(retries=0) as client:
        if client.health().status != "healthy":
            raise CitewellError(f"{client.url} cannot reach its storage. See the server's log.")
        return f"{client.url} runs version {client.info().version}, and accepts the key."
