"""The models that the settings name, each loaded when it is first used."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from citewell.errors import ModelError, Unavailable
from citewell.models.download import CLASSIFIER, LOCAL_EMBEDDERS, fetch
from citewell.settings import Role, Settings
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np
    from numpy.typing import NDArray

    from citewell.models.chat import Chat
    from citewell.models.entailment import Entailment
    from citewell.models.reader import Reader
    from citewell.models.reranker import Reranker


class Embedder(Protocol):
    def embed(self, texts: "Sequence[str]", budget: Budget) -> "NDArray[np.float32]":
        """One row of unit length for each text."""


class Models:
    def __init__(
        self,
        settings: Settings,
        fetch_large: Callable[[str], Path] | None = None,
        read_scan: Callable[[bytes], str] | None = None,
    ) -> None:
        """`fetch_large` gives the folder of a model that a Lambda layer has no room for.

        `read_scan` is the home's own OCR service, which reads images when there is no vision model.
        """
        self.settings = settings
        self.read_scan = read_scan
        self._fetch_large = fetch_large or partial(fetch, model_dir=settings.model_dir)
        self._chats: dict[Role, Chat] = {}

    @property
    def embedder_name(self) -> str:
        """Vectors made under different names are never compared."""
        remote = self.settings.models
        if not remote.embedding_model:
            return LOCAL_EMBEDDERS[self.settings.local_embedder]
        return remote.embedding_model + (f"@{remote.embedding_dimension}" if remote.embedding_send_dimensions else "")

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
        if self.settings.local_embedder == "english":
            return self.english_embedder
        from citewell.models.embedder import LocalEmbedder

        return LocalEmbedder(LOCAL_EMBEDDERS[self.settings.local_embedder], self.settings.model_dir)

    @cached_property
    def english_embedder(self) -> Embedder:
        """For judging what the reader found, on one scale whichever model the index has."""
        from citewell.models.embedder import LocalEmbedder

        return LocalEmbedder(LOCAL_EMBEDDERS["english"], self.settings.model_dir)

    @cached_property
    def reranker(self) -> "Reranker":
        from citewell.models.reranker import Reranker

        return Reranker(self.settings.model_dir)

    @cached_property
    def reader(self) -> "Reader":
        from citewell.models.reader import Reader

        return Reader(self._fetch_large(self.settings.reader_model))

    @cached_property
    def entailment(self) -> "Entailment":
        from citewell.models.entailment import Entailment

        return Entailment(self._fetch_large(self.settings.entailment_model))

    @cached_property
    def classifier(self) -> "Entailment":
        """Trained on claims such as "This text is about sport". It never says that a text contradicts one."""
        from citewell.models.entailment import Entailment

        return Entailment(self._fetch_large(CLASSIFIER))

    def chat(self, role: Role = "openai") -> "Chat | None":
        endpoint = self.settings.models.endpoint(role)
        if endpoint and role not in self._chats:
            from citewell.models.chat import Chat

            self._chats.setdefault(role, Chat(endpoint, self.settings.models))
        return self._chats.get(role)
