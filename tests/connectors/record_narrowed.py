"""Writes narrowed-0.1.0.zip. Run it with release 0.1.0's Python, from that release's checkout, with the ZIP's path."""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.archives import export
from tests.connectors.sources import Connected, Site, files_of
from tests.servers import ON_LOOPBACK, ok, serving

NAMES = ("open.md", "pay.md", "gone.md", "erased.md")


def main(target):
    with tempfile.TemporaryDirectory() as folder, Site({f"/{name}": f"This is {name}." for name in NAMES}) as site:
        site.pages["/sitemap.txt"] = "\n".join(f"{site.origin}/{name}" for name in NAMES)
        with serving(Path(folder) / "data", ON_LOOPBACK) as api:
            collection = api.collection(name="acme/docs", access_control="principals")
            options = {"principals": ["staff", "board"], "every_seconds": None}
            Connected(collection, "web", f"{site.origin}/sitemap.txt", **options)
            (Path(folder) / "before.zip").write_bytes(export(api))
            files = files_of(collection)
            for path in ("/pay.md", "/gone.md"):
                ok(collection.patch(f"/files/{files[path]['id']}", json={"principals": ["board"]}))
            api.task(ok(collection.delete(f"/files/{files['/erased.md']['id']}", params={"erase": True}))["id"])
            (Path(folder) / "after.zip").write_bytes(export(api))
        for spare in ("cache", "blobs/exports"):
            shutil.rmtree(Path(folder) / "data" / spare, ignore_errors=True)
        shutil.make_archive(target.removesuffix(".zip"), "zip", folder)


if __name__ == "__main__":
    main(sys.argv[1])
