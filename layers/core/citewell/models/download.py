"""Gets the local models into a folder, once. A model that is there is used with no network."""

import logging
import shutil
import tempfile
from pathlib import Path

from citewell.errors import Unavailable
from citewell.settings import Settings

logger = logging.getLogger(__name__)

LOCAL_EMBEDDERS = {
    "english": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
LOCAL_DIMENSION = 384
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
_FORMAT = 1


def fetch_all(settings: Settings) -> None:
    """Fills the model folder with just the files that these settings need at run time."""
    # The check of a language model's citations uses the local embedder, whichever one the index uses.
    if not settings.models.embedding_model or settings.models.openai_model:
        fetch(LOCAL_EMBEDDERS[settings.local_embedder], settings.model_dir)
    fetch(RERANKER, settings.model_dir)


def fetch(name: str, model_dir: Path) -> Path:
    """The folder that holds the model's graph and tokenizer."""
    folder = model_dir / f"{name.replace('/', '--')}-v{_FORMAT}"
    if not _complete(folder):
        try:
            _install(name, folder)
        # The hub's client raises the errors of whichever HTTP library it uses, and they share no base.
        except Exception as error:
            logger.warning("Could not get the model %s: %r", name, error)
            raise Unavailable(
                f"The model {name} is not in {model_dir}, and could not be downloaded there from Hugging Face "
                f"({type(error).__name__}). Check the connection and that the folder is writable, or set "
                "CITEWELL_MODEL_DIR to a copy of the model folder of a machine where Citewell has run."
            ) from error
    return folder


def _complete(folder: Path) -> bool:
    return (folder / GRAPH).is_file() and (folder / TOKENIZER).is_file()


def _install(name: str, folder: Path) -> None:
    # Lambda has none of these libraries: its models come in a layer.
    from filelock import FileLock
    from huggingface_hub import hf_hub_download

    from citewell.models.conversion import convert

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".download.lock"):
        if _complete(folder):
            return
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:
            source, staged = Path(scratch), Path(scratch) / "staged"
            for file in ("config.json", TOKENIZER, "model.safetensors"):
                hf_hub_download(name, file, local_dir=source, tqdm_class=_progress_bar(name))
            staged.mkdir()
            convert(source, staged / GRAPH)
            shutil.copyfile(source / TOKENIZER, staged / TOKENIZER)
            shutil.rmtree(folder, ignore_errors=True)
            staged.rename(folder)


def _progress_bar(name: str) -> type:
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *arguments: object, **options: object) -> None:
            # With `disable=None` the bar shows only on a terminal.
            shown = {"desc": f"Downloading {name.partition('/')[2]}", "leave": False, "disable": None}
            super().__init__(*arguments, **options | shown)  # type: ignore[no-untyped-call]

    return Bar
