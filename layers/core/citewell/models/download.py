"""Gets the local models into a folder, once. A model that is there is used with no network."""

import hashlib
import json
import logging
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from citewell.errors import Unavailable
from citewell.settings import Settings
from citewell.store.ports import BlobMissing, Blobs

logger = logging.getLogger(__name__)

LOCAL_EMBEDDERS = {
    "english": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
LOCAL_DIMENSION = 384
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
CLASSIFIER = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
_FORMAT = 1


def all_models(settings: Settings) -> list[str]:
    """Every model that a question or a file may come to need."""
    searching = [*LOCAL_EMBEDDERS.values(), RERANKER, MULTILINGUAL_RERANKER]
    return [*searching, settings.reader_model, settings.entailment_model, CLASSIFIER]


def fetch_all(settings: Settings, *, entailment: bool = True) -> None:
    """Gets the English models ahead of their first use. Answers do without the large ones, and say so."""
    if not settings.models.embedding_model:
        fetch(LOCAL_EMBEDDERS[settings.local_embedder], settings.model_dir)
    fetch(LOCAL_EMBEDDERS["english"], settings.model_dir)
    fetch(RERANKER, settings.model_dir)
    for name in [settings.reader_model, CLASSIFIER, *([settings.entailment_model] if entailment else [])]:
        with suppress(Unavailable):
            fetch(name, settings.model_dir)


def fetch(name: str, model_dir: Path) -> Path:
    """The folder with the model's graph and tokenizer. `name` is a Hugging Face id, or a folder laid out like one."""
    if _complete(Path(name)):
        return Path(name)
    folder = model_dir / _folder_name(name)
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


def publish(name: str, model_dir: Path, blobs: Blobs) -> None:
    """Puts a model in the bucket, where functions find it."""
    folder = fetch(name, model_dir)
    for file in (CONFIG, TOKENIZER, GRAPH):
        if blobs.size(key := f"models/{_folder_name(name)}/{file}") != (folder / file).stat().st_size:
            with (folder / file).open("rb") as source, blobs.writer(key) as target:
                shutil.copyfileobj(source, target)


def fetch_published(name: str, cache_dir: Path, blobs: Blobs) -> Path:
    folder = cache_dir / _folder_name(name)
    if not _complete(folder):
        cache_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_dir, prefix=".download-") as scratch:
            (staged := Path(scratch) / "staged").mkdir()
            for file in (CONFIG, TOKENIZER, GRAPH):
                try:
                    with blobs.reader(f"models/{folder.name}/{file}") as source, (staged / file).open("wb") as target:
                        shutil.copyfileobj(source, target, 8 << 20)
                except BlobMissing:
                    raise Unavailable(f"The model {name} is not in the stack's bucket. Run `make deploy`.") from None
            # Another thread may have been quicker.
            with suppress(OSError):
                staged.rename(folder)
    return folder


def _folder_name(name: str) -> str:
    if name.count("/") > 1 or name.startswith((".", "/")) or "\\" in name:
        name = f"own/{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return f"{name.replace('/', '--')}-v{_FORMAT}"


def _complete(folder: Path) -> bool:
    return (folder / GRAPH).is_file() and (folder / TOKENIZER).is_file()


def _install(name: str, folder: Path) -> None:
    # Lambda has none of these libraries: its models come from the bucket.
    from filelock import FileLock
    from huggingface_hub import hf_hub_download

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".download.lock"):
        if _complete(folder):
            return
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:

            def get(file: str) -> Path:
                if Path(name).is_dir():
                    return Path(name) / file
                return Path(hf_hub_download(name, file, local_dir=scratch, tqdm_class=_progress_bar(name)))

            (staged := Path(scratch) / "staged").mkdir()
            _prepare(get, staged)
            shutil.rmtree(folder, ignore_errors=True)
            staged.rename(folder)


def _prepare(get: Callable[[str], Path], target: Path) -> None:
    """A model of a family that we know is converted to 8 bits. Any other must come with an ONNX file."""
    from citewell.models.conversion import FAMILIES, convert

    for file in (CONFIG, TOKENIZER):
        shutil.copyfile(get(file), target / file)
    if json.loads((target / CONFIG).read_bytes()).get("model_type") in FAMILIES:
        # A repository with no such weights may still have an ONNX file.
        with suppress(FileNotFoundError):
            convert(get("model.safetensors").parent, target / GRAPH)
            return
    shutil.copyfile(get(f"onnx/{GRAPH}"), target / GRAPH)


def _progress_bar(name: str) -> type:
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *arguments: object, **options: object) -> None:
            # With `disable=None` the bar shows only on a terminal.
            shown = {"desc": f"Downloading {name.partition('/')[2]}", "leave": False, "disable": None}
            super().__init__(*arguments, **options | shown)  # type: ignore[no-untyped-call]

    return Bar
