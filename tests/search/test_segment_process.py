import io
import os
import signal
import sys
import tarfile
from pathlib import Path

import pytest

from citewell.errors import Unavailable
from citewell.search.segment import write_segment
from citewell.search.segment_process import write_segment_apart
from citewell.search.snapshot import IndexedFile
from citewell.text.document import Passage
from tests.search.indexing import attributes


def reports(count):
    for number in range(count):
        text = f"Date: 2025-03-04\nAda King mended valve {number}."
        yield IndexedFile(
            attributes(f"/{number}.md"), "", [Passage(start=0, end=len(text))], [text], bytes(384), [["Ada King"]], b""
        )


def written(write):
    stored = write(reports(50), output := io.BytesIO())
    with tarfile.open(fileobj=io.BytesIO(output.getvalue())) as archive:
        # Tantivy names its files at random.
        return stored, {one.name: archive.extractfile(one).read() for one in archive if "/" not in one.name}


def test_another_process_writes_the_same_segment():
    stored, members = written(write_segment_apart)
    assert (stored, members) == written(write_segment)
    assert (stored[49].attributes.facts.date, members["spellings.txt"]) == ("2025-03-04", b"Ada King\n")


def test_its_error_is_raised_here_though_files_are_still_on_their_way():
    with pytest.raises(TypeError, match="bytes-like"):
        write_segment_apart((file._replace(vectors=None) for file in reports(5000)), io.BytesIO())


def test_files_that_break_off_make_no_segment_and_leave_nothing_behind(tmp_path, monkeypatch):
    def breaking_off():
        yield from reports(50)
        raise LookupError

    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with pytest.raises(LookupError):
        write_segment_apart(breaking_off(), output := io.BytesIO())
    assert (output.getvalue(), list(tmp_path.iterdir())) == (b"", [])


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the process through /proc")
def test_its_death_is_a_failure_that_is_tried_again():
    def killing():
        for pid in Path("/proc/thread-self/children").read_text().split():
            if b"segment_process" in Path(f"/proc/{pid}/cmdline").read_bytes():
                os.kill(int(pid), signal.SIGKILL)
        yield from reports(50)

    with pytest.raises(Unavailable):
        write_segment_apart(killing(), io.BytesIO())
