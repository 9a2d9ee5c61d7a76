import random
from unittest import mock

import pytest

from citewell.connectors import git
from citewell.connectors.jobs import SyncJob
from tests.connectors.sources import Connected, Repository, Server, Site, counts, files_of, needs_git, redirect
from tests.reports import CHECKOUT, DISK, WHY
from tests.servers import ok

pytestmark = needs_git
PATHS = {"/checkout.md", "/ops/disk.md", "/ops/tls/certificate.md"}


def test_a_sync_fetches_only_what_changed_and_an_unchanged_head_takes_one_request(api, repository):
    repository.commit({"large.txt": "Noise.\n\n", "skipped.bin": random.Random(1).randbytes(300_000)})
    connector = Connected(api.collection(), "git", repository.url, prefix="handbook", exclude=["*.bin"])
    assert (counts(connector.first), connector.first["error"]) == ({"added": 4}, None)
    before = files_of(connector.collection)
    assert set(before) == {f"/handbook{path}" for path in (*PATHS, "/large.txt")}
    assert sum(asked.size for asked in repository.asked) > 300_000

    repository.asked.clear()
    assert (counts(connector.sync()), len(repository.asked)) == ({"unchanged": 4}, 1)

    repository.commit({"new.md": "The lift was serviced.", "ops/disk.md": DISK + " Twice.", "large.txt": None})
    assert counts(connector.sync()) == {"added": 1, "changed": 1, "deleted": 1, "unchanged": 2}
    assert sum(asked.size for asked in repository.asked) < 10_000
    after = files_of(connector.collection)
    assert after["/handbook/checkout.md"] == before["/handbook/checkout.md"]
    assert connector.collection.get(f"/files/{after['/handbook/ops/disk.md']['id']}/content").text.endswith("Twice.")
    assert (connector.job["type"], connector.job["result"]["deleted"]) == ("sync", 1)


def test_a_renamed_file_keeps_its_id_and_labels_and_is_not_embedded_again(api, repository):
    collection = api.collection(access_control="principals")
    connector = Connected(collection, "git", repository.url, principals=["staff"], metadata={"from": "git"})
    labels = {"principals": ["board"], "metadata": {"severity": 1}}
    file = ok(collection.patch(f"/files/{files_of(collection)['/checkout.md']['id']}", json=labels))
    repository.commit({"checkout.md": None, "archive/2025-01-14-zanzibar.md": CHECKOUT})
    with mock.patch.object(api.services.models.embedder, "embed", side_effect=AssertionError) as embed:
        assert counts(connector.sync()) == {"renamed": 1, "unchanged": 2}
    assert not embed.called
    moved = collection.file(file["id"])
    assert moved.items() >= (labels | {"path": "/archive/2025-01-14-zanzibar.md", "status": "ready"}).items()
    assert moved["date"] == "2025-01-14"
    assert "/checkout.md" not in files_of(collection)
    assert collection.paths("zanzibar", principals=["board"]) == [moved["path"]]
    assert moved["path"] not in collection.paths(WHY, principals=["staff"])
    collection.research(WHY, principals=["board"])

    repository.commit({"archive/2025-01-14-zanzibar.md": CHECKOUT + " It was mended."})
    assert counts(connector.sync())["changed"] == 1
    assert files_of(collection)[moved["path"]].items() >= labels.items()


def test_a_file_whose_deletion_is_withdrawn_comes_back_though_the_head_is_the_same(api, repository):
    connector = Connected(api.collection(), "git", repository.url)
    connector.sync()
    ok(connector.collection.delete(f"/files/{files_of(connector.collection)['/checkout.md']['id']}"))
    assert counts(connector.sync()) == {"skipped": 1, "unchanged": 2}
    [decision] = ok(connector.collection.get("/decisions"))["items"]
    ok(connector.collection.delete(f"/decisions/{decision['id']}"))
    assert counts(connector.sync()) == {"added": 1, "unchanged": 2}


def test_a_branch_a_tag_a_folder_and_rewritten_history(api, repository):
    repository.git("tag", "--annotate", "v1", "--message", "First")
    repository.git("checkout", "--quiet", "-b", "next")
    repository.commit({"ops/lift.md": "The lift was serviced."})
    connector = Connected(api.collection(), "git", repository.url, branch="v1", folder="/ops/")
    assert set(files_of(connector.collection)) == {"/disk.md", "/tls/certificate.md"}
    assert connector.patch(branch="next")["added"] == 1
    repository.git("reset", "--quiet", "--hard", "main")
    repository.commit({"ops/roof.md": "The roof leaks."})
    repository.git("reflog", "expire", "--expire=now", "--all")
    repository.git("gc", "--quiet", "--prune=now")
    assert counts(connector.sync()) == {"added": 1, "deleted": 1, "unchanged": 2}
    for change, cause in (({"branch": "gone"}, "no branch"), ({"branch": "next", "folder": "opps"}, "no folder")):
        assert cause in connector.patch(**change)["error"]["message"]
    assert len(files_of(connector.collection)) == 3


@pytest.mark.parametrize("way", ["folder", "plain files", "redirect"])
def test_a_repository_is_read_from_a_folder_from_plain_files_and_through_a_redirect(api, repository, way):
    repository.git("update-server-info")
    root = repository.folder / ".git"
    files = {f"/r.git/{path.relative_to(root)}": path.read_bytes() for path in root.rglob("*") if path.is_file()}
    with Site(files | {"/r.git/info/refs?service=git-upload-pack": files["/r.git/info/refs"]}) as other:
        other.scripted["*"] = lambda path: redirect(repository.url + path[4:], 301) if path[:4] == "/old" else None
        urls = {"folder": repository.folder.as_uri(), "plain files": f"{other.origin}/r.git"}
        connector = Connected(api.collection(), "git", urls.get(way, f"{other.origin}/old"))
    assert (connector.first["error"], set(files_of(connector.collection))) == (None, PATHS)


def test_a_file_that_cannot_be_had_fails_alone_and_is_not_fetched_again(api, repository):
    (repository.folder / "link.md").symlink_to("checkout.md")
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    repository.commit({"scan.pdf": pointer, "tab\tname.md": "Odd.", "broken.pdf": b"%PDF-1.7\n"})
    connector = Connected(api.collection(), "git", repository.url)
    assert counts(connector.first) == {"added": 4, "failed": 2}
    problems = {problem["path"]: problem["message"] for problem in connector.first["problems"]}
    assert "LFS" in problems["/scan.pdf"]
    assert "control characters" in problems["/tab\tname.md"]
    assert connector.collection.settle() == {"pending": 0, "processing": 0, "ready": 3, "failed": 1}
    repository.asked.clear()
    assert (counts(connector.sync()), len(repository.asked)) == ({"unchanged": 4, "failed": 2}, 1)


def test_a_source_that_is_down_cut_short_too_large_or_empty_deletes_nothing(api, repository, monkeypatch):
    connector = Connected(api.collection(), "git", repository.url)
    repository.commit(dict.fromkeys(path[1:] for path in PATHS))
    pack = "/handbook/.git/git-upload-pack"
    cut = (200, {"content-type": "application/x-git-upload-pack-result"}, b"0000")
    for scripted, cause in [
        ({"*": (503, {}, b"")}, "503"),
        ({"*": (200, {"content-type": "text/html"}, b"<html>Sign in</html>")}, "not a whole git repository"),
        ({pack: cut}, "not a whole git repository"),
        ({}, "no files"),
    ]:
        repository.scripted = scripted
        error = connector.sync()["error"]
        assert (connector.job["status"], connector.job["error"]) == ("failed", error)
        assert cause in error["message"]
    monkeypatch.setattr(git, "LIMITS", git.LIMITS._replace(size=50))
    assert connector.sync()["error"]["code"] == "source_too_large"
    assert set(files_of(connector.collection)) == PATHS


def test_a_download_that_fails_while_files_are_fetched_is_not_repeated_for_each(api, repository):
    connector = Connected(api.collection(), "git", repository.url, include=["checkout.md"])
    repository.scripted["/handbook/.git/git-upload-pack"] = (403, {}, b"")
    repository.asked.clear()
    last = connector.patch(include=["ops"])
    assert (counts(last), list(files_of(connector.collection))) == ({"failed": 2}, ["/checkout.md"])
    assert [asked.status for asked in repository.asked].count(403) == 1


def test_a_sync_goes_on_over_many_steps_while_the_branch_moves(api, repository, monkeypatch):
    monkeypatch.setattr(SyncJob, "step_seconds", 0.02)
    packs = []

    def move_on(_):
        if packs.append(1) or len(packs) == 2:
            repository.commit({"later.md": "The lift was serviced."})

    repository.scripted["/handbook/.git/git-upload-pack"] = move_on
    connector = Connected(api.collection(), "git", repository.url)
    assert (counts(connector.first), set(files_of(connector.collection))) == ({"added": 3}, PATHS)
    assert len(packs) > 1


def test_a_token_goes_to_its_own_origin_alone_and_is_never_shown(api, tmp_path, caplog):
    token = "ghp_a0b1c2d3e4"
    with Repository(tmp_path, {"a.md": DISK}, token) as private, Server() as other:
        connector = Connected(api.collection(), "git", private.url, token="wrong-" + token)
        replies = [connector.first, connector.get()]
        assert "Check the token" in connector.first["error"]["message"]
        assert counts(connector.patch(token=token)) == {"added": 1}

        private.scripted["*"] = lambda path: redirect(f"{other.origin}/{token}{path}")
        replies += [connector.sync(), connector.job, connector.get()]
        assert connector.get()["has_token"]
        connector.patch(url=f"{other.origin}/elsewhere.git")
        assert not connector.get()["has_token"]
    assert len(other.asked) == 2
    assert not [asked for asked in other.asked if "authorization" in asked.headers]
    assert token not in f"{replies}{caplog.text}"


@pytest.mark.parametrize(
    ("repository", "page"),
    [
        ("https://github.com/acme/docs.git", "https://github.com/acme/docs/blob/c0ffee/a%20b/%C3%A9%23.md"),
        ("https://gitlab.acme.test/team/docs/", "https://gitlab.acme.test/team/docs/-/blob/c0ffee/a%20b/%C3%A9%23.md"),
        ("https://bitbucket.org/acme/docs", "https://bitbucket.org/acme/docs/src/c0ffee/a%20b/%C3%A9%23.md"),
        ("https://code.acme.test/docs.git", None),
    ],
)
def test_a_files_page_is_known_on_the_usual_hosts(repository, page):
    assert git.file_url(repository, "c0ffee", "a b/é#.md") == page
