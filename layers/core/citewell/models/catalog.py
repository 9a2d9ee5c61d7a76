"""The models that the settings name, each loaded when it is first used."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from citewell.errors import ModelError, Unavailable
from citewell.models.download import CLASSIFIER, LOCAL_EMBEDDERS, MULTILINGUAL_RERANKER, RERANKER, fetch
from citewell.settings import Role, Settings
from citewell.text.language import ENGLISH
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np
    from numpy.typing import NDArray

    from citewell.models.chat import Chat
    from citewell.models.entailment import Entailment
    from citewell.models.reader import Reader
    from citewell.models.reranker import Reranker

_RETRY_SECONDS = 60


class Embedder(Protocol):
    def embed(self, texts: "Sequence[str]", budget: Budget) -> "NDArray[np.float32]":
        """One row of unit length for each text."""


class Models:
    def __init__(
        self,
        settings: Settings,
        folder_of: Callable[[str], Path] | None = None,
        read_scan: Callable[[bytes], str] | None = None,
    ) -> None:
        """`folder_of` fetches a model by its name. Without it, models are downloaded from Hugging Face.

        `read_scan` is the home's own OCR service, which reads images when there is no vision model.
        """
        self.settings = settings
        self.read_scan = read_scan
        self._folder_of = folder_of or partial(fetch, model_dir=settings.model_dir)
        self._chats: dict[Role, Chat] = {}
        self._failures: dict[str, tuple[float, str]] = {}

    @property
    def embedder_name(self) -> str:
        """Of English files. Vectors made under different names are never compared."""
        remote = self.settings.models
        if not remote.embedding_model:
            return LOCAL_EMBEDDERS[self.settings.local_embedder]
        return remote.embedding_model + (f"@{remote.embedding_dimension}" if remote.embedding_send_dimensions else "")

    def embedder_name_for(self, language: str | None) -> str:
        """A file whose language was not recorded counts as English."""
        is_usual = language in (None, ENGLISH) or self.settings.models.embedding_model
        return self.embedder_name if is_usual else LOCAL_EMBEDDERS["multilingual"]

    def embedder_named(self, name: str) -> Embedder:
        """Takes what `embedder_name_for` gives."""
        return self.embedder if name == self.embedder_name else self.multilingual_embedder

    def remote_dimension(self) -> int | None:
        """The size of the vectors that the embedding endpoint gives now. `None` with no endpoint, or no reply."""
        if self.settings.models.embedding_model:
            with suppress(ModelError, Unavailable):
                return int(self.embedder.embed(["A test."], Budget()).shape[1])
        return None

    @cached_property
    def embedder(self) -> Embedder:
        if endpoint := self.settings.models.endpoint("embedding"):
            from citewell.models.remote_embedder import RemoteEmbedder

            return RemoteEmbedder(endpoint, self.settings.models)
        return self.english_embedder if self.settings.local_embedder == "english" else self.multilingual_embedder

    @cached_property
    def english_embedder(self) -> Embedder:
        """For judging what the reader found, on one scale whichever model the index has."""
        from citewell.models.embedder import LocalEmbedder

        return LocalEmbedder(self._folder_of(LOCAL_EMBEDDERS["english"]))

    @cached_property
    def multilingual_embedder(self) -> Embedder:
        from citewell.models.embedder import LocalEmbedder

        return LocalEmbedder(self._optional(LOCAL_EMBEDDERS["multilingual"]))

    @cached_property
    def reranker(self) -> "Reranker":
        from citewell.models.reranker import Reranker

        return Reranker(self._folder_of(RERANKER))

    @cached_property
    def multilingual_reranker(self) -> "Reranker":
        from citewell.models.reranker import Reranker

        return Reranker(self._optional(MULTILINGUAL_RERANKER))

    @cached_property
    def mixed_reranker(self) -> "Reranker":
        """For texts that need not all be English."""
        from citewell.models.reranker import MixedReranker

        return MixedReranker(
            self._folder_of(RERANKER), lambda: self.multilingual_reranker if self.has_multilingual() else None
        )

    def has_multilingual(self) -> bool:
        """Whether both models are to be had. It fetches them if need be, and loads neither."""
        try:
            for name in (LOCAL_EMBEDDERS["multilingual"], MULTILINGUAL_RERANKER):
                self._optional(name)
        except Unavailable:
            return False
        return True

    def _optional(self, name: str) -> Path:
        """The folder of a model that work goes on without. Offline, each try can take many seconds to fail."""
        again_at, cause = self._failures.get(name, (0, ""))
        if time.monotonic() < again_at:
            raise Unavailable(cause)
        try:
            return self._folder_of(name)
        except Unavailable as error:
            self._failures[name] = time.monotonic() + _RETRY_SECONDS, error.message
            raise

    @cached_property
    def reader(self) -> "Reader":
        from citewell.models.reader import Reader

        return Reader(self._folder_of(self.settings.reader_model))

    @cached_property
    def entailment(self) -> "Entailment":
        from citewell.models.entailment import Entailment

        return Entailment(self._folder_of(self.settings.entailment_model))

    @cached_property
    def classifier(self) -> "Entailment":
        """Trained on claims such as "This text is about sport". It never says that a text contradicts one."""
        from citewell.models.entailment import Entailment

        return Entailment(self._optional(CLASSIFIER))

    def chat(self, role: Role = "openai") -> "Chat | None":
        endpoint = self.settings.models.endpoint(role)
        if endpoint and role not in self._chats:
            from citewell.models.chat import Chat

            self._chats.setdefault(role, Chat(endpoint, self.settings.models))
        return self._chats.get(role)
