"""A git repository, read with no git program.

No clone is kept: a function has nowhere to keep one, and it would hold text that has been erased. The listing keeps
the folders of the last commit instead, which is enough to ask the server for only what has changed since.
"""

import base64
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from dulwich.client import AbstractHttpGitClient
from dulwich.dumb import DumbHTTPObjectStore
from dulwich.errors import NotGitRepository
from dulwich.object_store import BaseObjectStore, DiskObjectStore, ObjectStoreGraphWalker
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tag, Tree
from dulwich.repo import Repo

from citewell.connectors.fetching import AGENT, Fetcher, Limits
from citewell.connectors.source import MAX_FILES, Item, Listing, SourceError, Visit
from citewell.errors import CitewellError, UnreadableFile
from citewell.store.release import VERSION
from citewell.work.budget import Stopped

LIMITS = Limits(size=2**30, seconds=300)
_CHANGES_BYTES = 64 * 2**20
"""After history has been rewritten, "what has changed" is all of it."""
_MAX_ENTRIES = 20 * MAX_FILES
_LFS = b"version https://git-lfs.github.com/spec/"
_PAGES = {
    "github": "blob",
    "gitlab": "-/blob",
    "bitbucket.org": "src",
    "codeberg.org": "src/commit",
    "gitea": "src/commit",
}

Entries = list[tuple[str, int, str]]
"""A folder's names, each with its mode and hash."""


def file_url(repository: str, commit: str, path: str) -> str | None:
    """The file's page, on the big hosts, and on others that are named after the program that they run."""
    parts = urlsplit(repository)
    host = (parts.hostname or "").removeprefix("www.")
    if page := _PAGES.get(host) or _PAGES.get(host.partition(".")[0]):
        home = parts.path.rstrip("/").removesuffix(".git")
        return f"{parts.scheme}://{parts.netloc}{home}/{page}/{commit}/{quote(path)}"
    return None


class _Response(NamedTuple):
    status: int
    content_type: str
    redirect_location: str
    close: Callable[[], None]


class _Client(AbstractHttpGitClient):
    """dulwich's side of the protocol, over our own requests."""

    def __init__(self, url: str, fetcher: Fetcher) -> None:
        # A thin pack would lean on objects of a clone.
        super().__init__(url, thin_packs=False, quiet=True)
        self._fetcher = fetcher
        self._limits = LIMITS

    def _http_request(
        self, url: str, headers: dict[str, str] | None = None, data: Any = None, raise_for_status: bool = True
    ) -> tuple[Any, Callable[[int], bytes]]:
        # Some hosts speak git only to a program that goes by that name.
        sent = {"User-Agent": f"git/{AGENT}-{VERSION}", **(headers or {})}
        reply = self._fetcher.request(url, self._limits, lambda _: sent, data)
        if reply.status != 200 and (raise_for_status or reply.status != 404):
            with reply:
                raise reply.refusal()
        moved = reply.url if reply.url != url else ""
        return _Response(reply.status, reply.media_type, moved, reply.close), reply.body.read

    def fetch_into(self, store: DiskObjectStore, head: str, known: str | None) -> None:
        # With a depth, a server leaves out what the known commit had only if the pack may be thin.
        depth, had = (None, [ObjectID(known.encode())]) if known else (1, [])
        self._limits = LIMITS._replace(size=min(LIMITS.size, _CHANGES_BYTES)) if known else LIMITS
        pack, commit, abort = store.add_pack()
        try:
            self.fetch_pack(
                "",
                lambda refs, depth=None: [ObjectID(head.encode())],
                ObjectStoreGraphWalker(had, lambda _: []),
                pack.write,
                depth=depth,
                protocol_version=0,
            )
        except BaseException:
            abort()
            raise
        commit()

    def plain_files(self) -> DumbHTTPObjectStore:
        """For a repository that an ordinary web server serves."""
        return DumbHTTPObjectStore(self._base_url, lambda url, headers: self._http_request(url, headers, None, False))

    def default_branch(self) -> bytes:
        response, read = self._http_request(f"{self._base_url}HEAD")
        head = read(1000)
        response.close()
        return head.removeprefix(b"ref:").strip()


class GitSource:
    at_once = 1

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._connector = visit.connector
        self._open = ExitStack()
        self._objects: BaseObjectStore | None = None
        self._has_all = False
        self._failure: SourceError | None = None

    def list(self, listing: Listing, until: float) -> None:
        earlier = self._visit.earlier.notes
        trees: dict[str, Entries] = {}

        def entries(sha: str) -> Entries:
            if sha not in trees:
                trees[sha] = earlier.get("trees", {}).get(sha) or _entries(self._object(sha))
            return trees[sha]

        with self._talking():
            head, commit, root = self._head(), earlier.get("commit", ""), earlier.get("root", "")
            if head != earlier.get("head"):
                self._download(head, earlier.get("commit"))
                found = self._object(head)
                while isinstance(found, Tag):
                    found = self._object(found.object[1].decode())
                commit, root = found.id.decode(), cast(Commit, found).tree.decode()
            folder = [part for part in (self._connector.folder or "").split("/") if part not in ("", ".")]
            for name, sha in self._files(_below(root, folder, entries), entries):
                listing.add(name, Item(sha, sha, file_url(self._connector.url, commit, "/".join([*folder, name]))))
        listing.notes, listing.is_done = {"head": head, "commit": commit, "root": root, "trees": trees}, True

    def fetch(self, item: Item) -> bytes:
        if self._failure:
            raise self._failure
        try:
            with self._talking():
                data = cast(Blob, self._object(item.locator)).data
        except SourceError as error:
            # It is no fault of this file's, and a download that failed is not worth repeating for each of the others.
            error.retryable = True
            self._failure = None if self._has_all else error
            raise
        if data.startswith(_LFS):
            raise UnreadableFile("It is kept in Git LFS, which connectors do not read.")
        return data

    def close(self) -> None:
        self._open.close()

    def _files(self, root: str, entries: Callable[[str], Entries]) -> Iterator[tuple[str, str]]:
        """Links and submodules are left out, since they lead elsewhere."""
        selection, waiting, seen = self._connector.selection, [("", root)], 0
        while waiting:
            self._visit.budget.check()
            above, tree = waiting.pop()
            if (seen := seen + len(entries(tree))) > _MAX_ENTRIES:
                raise SourceError(f"The repository has more than {_MAX_ENTRIES:,} entries.", code="source_too_large")
            for name, mode, sha in entries(tree):
                if stat.S_ISDIR(mode) and not selection.shuts_out(above + name):
                    waiting.append((f"{above}{name}/", sha))
                elif stat.S_ISREG(mode) and selection.wants(above + name):
                    yield above + name, sha

    def _object(self, sha: str) -> ShaFile:
        name = ObjectID(sha.encode())
        if not self._has_all and (self._objects is None or name not in self._objects):
            self._download(self._head(), None)
        try:
            return cast(BaseObjectStore, self._objects)[name]
        except KeyError:
            raise SourceError("The branch moved on during the sync. The next one catches up.", retryable=True) from None

    def _head(self) -> str:
        refs: dict[Any, Any] = {}
        branch = self._connector.branch
        if self._local:
            refs |= self._local.get_refs()
        else:
            # The first version of the protocol gives the branches in one request, and the second takes two.
            refs |= self._client.get_refs("", protocol_version=0).refs
            if self._client.dumb and refs and not branch:
                refs[b"HEAD"] = refs.get(self._client.default_branch())
        names = [f"refs/heads/{branch}", f"refs/tags/{branch}", branch] if branch else ["HEAD"]
        if head := next(filter(None, (refs.get(name.encode()) for name in names)), None):
            return str(head.decode())
        raise SourceError(
            f"The repository has no branch or tag {branch}."
            if branch
            else "The repository's default branch has no commits."
        )

    def _download(self, head: str, known: str | None) -> None:
        """What has been committed since `known`. Without one, or if that is much, the head without its history."""
        store: BaseObjectStore
        if self._local or self._client.dumb:
            store, known = self._local.object_store if self._local else self._client.plain_files(), None
        else:
            folder = self._open.enter_context(TemporaryDirectory(prefix="citewell-", ignore_cleanup_errors=True))
            store = DiskObjectStore.init(folder)
            try:
                self._client.fetch_into(store, head, known)
            except SourceError as error:
                if not known or error.code != "source_too_large":
                    raise
                return self._download(head, None)
        self._objects, self._has_all = store, not known
        self._open.callback(store.close)
        return None

    @cached_property
    def _local(self) -> Repo | None:
        parts = urlsplit(self._connector.url)
        return self._open.enter_context(Repo(url2pathname(parts.path))) if parts.scheme == "file" else None

    @cached_property
    def _client(self) -> _Client:
        visit, authorization = self._visit, None
        if visit.token:
            # Hosts take any name with a token. One that wants a certain name gets it as NAME:TOKEN.
            pair = visit.token if ":" in visit.token else f"x-access-token:{visit.token}"
            authorization = f"Basic {base64.b64encode(pair.encode()).decode()}"
        fetcher = Fetcher(visit.guard, visit.budget, self._connector.url, authorization)
        self._open.callback(fetcher.close)
        return _Client(self._connector.url, fetcher)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """dulwich raises many kinds of error, and their messages repeat what the server sent."""
        try:
            yield
        except (CitewellError, Stopped):
            raise
        except NotGitRepository:
            raise SourceError("There is no git repository at this URL.") from None
        except Exception as error:
            message = f"What came from this URL is not a whole git repository ({type(error).__name__}). Check the URL."
            raise SourceError(message, retryable=True) from None


def _entries(tree: ShaFile) -> Entries:
    # A name that is not valid UTF-8 still gets a path.
    return [
        (name.decode(errors="backslashreplace"), mode, sha.decode()) for name, mode, sha in cast(Tree, tree).items()
    ]


def _below(tree: str, folder: list[str], entries: Callable[[str], Entries]) -> str:
    for part in folder:
        inner = [sha for name, mode, sha in entries(tree) if name == part and stat.S_ISDIR(mode)]
        if not inner:
            raise SourceError(f"The repository has no folder {'/'.join(folder)}.")
        tree = inner[0]
    return tree
