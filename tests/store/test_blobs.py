import io
import random
import time
import zipfile

import httpx
import pytest

from citewell.aws.blobs import PART_BYTES
from citewell.store.ports import BlobMissing


@pytest.mark.parametrize("data", [b"", b"0123456789"])
def test_any_range_reads_as_a_slice_would(blobs, pk, data):
    blobs.put(f"{pk}/a", data)
    assert blobs.size(f"{pk}/a") == len(data)
    for start, length in [(0, None), (3, None), (3, 4), (3, 0), (8, 99), (10, 1), (99, None)]:
        assert blobs.get(f"{pk}/a", start, length) == data[start:][:length], (start, length)


@pytest.mark.parametrize("name", ["absent", "folder", "folder/file/below"])
def test_a_missing_blob_says_so(blobs, pk, name):
    blobs.put(f"{pk}/folder/file", b"x")
    key = f"{pk}/{name}"
    assert blobs.size(key) is None
    for read in (blobs.get, blobs.reader, lambda key: blobs.copy(key, f"{pk}/copy")):
        with pytest.raises(BlobMissing):
            read(key)
    blobs.delete([key])
    assert [blob.key for blob in blobs.list(f"{pk}/")] == [f"{pk}/folder/file"]


@pytest.mark.parametrize("size", [0, 10, PART_BYTES + 2**20])
def test_a_streamed_blob_appears_whole_or_not_at_all(blobs, pk, size):
    data, key = random.Random(1).randbytes(size), f"{pk}/a"

    def write(stream):
        for start in range(0, size, 2**20):
            stream.write(data[start : start + 2**20])
        assert blobs.size(key) is None
        assert not stream.seekable()

    with pytest.raises(FileNotFoundError), blobs.writer(key) as stream:
        write(stream)
        raise FileNotFoundError
    assert list(blobs.list(f"{pk}/")) == []
    with blobs.writer(key) as stream:
        write(stream)
    assert blobs.get(key) == data


def test_an_archive_can_be_streamed_out_and_read_in_place(blobs, pk):
    members = {f"member{number}": random.Random(number).randbytes(150_000) for number in range(4)}
    with blobs.writer(f"{pk}/a.zip") as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    with blobs.reader(f"{pk}/a.zip") as stream, zipfile.ZipFile(stream) as archive:
        assert {name: archive.read(name) for name in reversed(members)} == members


def test_a_reader_behaves_as_a_file(blobs, pk):
    data = b"line\n" * 50_000
    blobs.put(f"{pk}/a", data)
    with blobs.reader(f"{pk}/a") as stream:
        assert sum(1 for _ in stream) == 50_000
        assert stream.seek(-7, io.SEEK_END) == len(data) - 7
        assert (stream.read(2), stream.tell(), stream.read(), stream.read(1)) == (b"e\n", len(data) - 5, b"line\n", b"")
        stream.seek(1)
        assert stream.read(200_000) == data[1:200_001]


def test_a_listing_is_in_key_order_with_sizes_and_times(blobs, pk):
    names = ["a-b", "a/c", "a/d/e", "a0", "é b+c"]
    for name in reversed(names):
        blobs.put(f"{pk}/{name}", name.encode())
    blobs.put(f"{pk}0/outside", b"")
    found = list(blobs.list(f"{pk}/"))
    assert [(blob.key, blob.size) for blob in found] == [(f"{pk}/{name}", len(name.encode())) for name in names]
    assert all(abs(blob.modified - time.time()) < 60 for blob in found)
    assert list(blobs.list(f"{pk}/nothing/")) == []


def test_a_copy_outlives_its_source(blobs, pk):
    blobs.put(f"{pk}/from/a", b"first")
    blobs.copy(f"{pk}/from/a", f"{pk}/to/a")
    blobs.put(f"{pk}/from/a", b"second")
    blobs.delete(blob.key for blob in blobs.list(f"{pk}/from/"))
    assert [(blob.key, blobs.get(blob.key)) for blob in blobs.list(f"{pk}/")] == [(f"{pk}/to/a", b"first")]


@pytest.mark.parametrize("key", ["", "/a", "a//b", "a/../b", "a/", "x" * 1025])
def test_a_key_that_is_not_a_plain_path_is_refused(blobs, key):
    with pytest.raises(ValueError):
        blobs.put(key, b"")


def test_signed_urls_carry_bytes_both_ways_where_there_are_any(blobs, home, pk):
    upload = blobs.upload_url(f"{pk}/a", size=5, seconds=60)
    download = blobs.download_url(f"{pk}/a", content_type="text/plain", disposition="attachment", seconds=60)
    if home == "local":
        assert upload is download is None
        return
    assert "content-length" in httpx.URL(upload).params["X-Amz-SignedHeaders"]
    httpx.put(upload, content=b"hello").raise_for_status()
    reply = httpx.get(download)
    assert (reply.content, reply.headers["content-disposition"]) == (b"hello", "attachment")
    assert reply.headers["content-type"].startswith("text/plain")


def test_shredding_removes_old_versions_under_a_prefix_and_nothing_that_is_current(blobs, aws, pk):
    if aws:
        s3, bucket = aws[0]("s3"), aws[1].bucket
        s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    names = [f"{pk}/{name}" for name in ("in/replaced", "in/deleted", "in/spared/deleted", "out/deleted")]
    for name in names:
        blobs.put(name, b"old")
    blobs.put(names[0], b"new")
    blobs.delete(names[1:])
    blobs.shred(f"{pk}/in/", [f"{pk}/in/spared/"])
    assert [(blob.key, blobs.get(blob.key)) for blob in blobs.list(f"{pk}/")] == [(names[0], b"new")]
    if aws:
        versions = s3.list_object_versions(Bucket=bucket, Prefix=pk)["Versions"]
        assert sorted(version["Key"] for version in versions) == [names[0], *names[2:]]
