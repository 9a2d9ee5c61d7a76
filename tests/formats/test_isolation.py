import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from citewell.errors import Unavailable
from citewell.formats.isolation import Parser
from citewell.formats.reader import read_document
from citewell.settings import Settings
from tests.formats.samples import PROSE, pdf_of, picture, refusal, saved

IMAGE = saved(picture("Scan"), "PNG")


@pytest.fixture
def open_parser():
    opened = []

    def open_parser(**limits):
        opened.append(Parser(Settings(**limits)))
        return opened[-1]

    yield open_parser
    for parser in opened:
        parser.close()


@pytest.fixture
def tesseract_that(monkeypatch, tmp_path):
    """Puts a script in Tesseract's place, to make a real worker hang or die. The script holds a pipe open."""

    def install(command):
        os.mkfifo(tmp_path / "alive")
        script = tmp_path / "tesseract"
        script.write_text(f"#!/bin/sh\nexec 3<>'{tmp_path}/alive'\n{command}\n")
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        return tmp_path / "alive"

    return install


def test_threads_get_their_own_documents_as_if_read_in_process(open_parser):
    parser = open_parser()
    files = [(f"# Note {number} 😀\r\n\r\n{PROSE}".encode(), "a.md") for number in range(40)] + [(pdf_of(PROSE), "a")]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda file: parser.parse(*file), files)) == [read_document(*file) for file in files]
    assert refusal(b"", "a.txt", parser.parse).code == "empty_file"


def test_the_vision_model_is_called_in_the_parent_and_its_error_passes_through(open_parser):
    parser = open_parser()
    busy = Unavailable("The model is busy.", retry_after=3)

    def fail(*_):
        raise busy

    with pytest.raises(Unavailable) as caught:
        parser.parse(IMAGE, "a.png", fail)
    assert caught.value is busy
    assert parser.parse(IMAGE, "a.png", lambda *_: f"Read by {os.getpid()}").text == f"Read by {os.getpid()}"


def test_a_parser_that_hangs_fails_that_file_alone(open_parser, tesseract_that):
    tesseract_that("exec sleep 600")
    parser = open_parser(parse_seconds=1)
    error = refusal(IMAGE, "a.png", parser.parse)
    assert error.code == "limit_exceeded"
    assert "CITEWELL_PARSE_SECONDS" in error.message
    assert parser.parse(b"Next.", "a.txt").text == "Next."


def test_a_parser_that_crashes_fails_that_file_alone(open_parser, tesseract_that):
    tesseract_that("kill -SEGV $PPID")
    parser = open_parser()
    assert refusal(IMAGE, "a.png", parser.parse).code == "parser_crashed"
    assert parser.parse(b"Next.", "a.txt").text == "Next."


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_parser_that_eats_memory_fails_that_file_alone(open_parser):
    parser = open_parser(parse_memory_mb=120)
    error = refusal(b"[" + b"{}," * 3_000_000 + b"{}]", "a.json", parser.parse)
    assert "CITEWELL_PARSE_MEMORY_MB" in error.message
    assert parser.parse(b"Next.", "a.txt").text == "Next."


def test_closing_interrupts_a_file_without_blaming_it(open_parser, tesseract_that):
    alive = tesseract_that("exec sleep 600")
    parser = open_parser()
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(parser.parse, IMAGE, "a.png")
        with alive.open():
            parser.close()
        assert isinstance(reading.exception(), Unavailable)


def test_a_busy_worker_and_its_children_die_with_the_parent(tesseract_that):
    alive = tesseract_that("exec sleep 600")
    script = (
        "import sys; from citewell.formats.isolation import Parser; from citewell.settings import Settings\n"
        "Parser(Settings()).parse(sys.stdin.buffer.read(), 'a.png')"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as parent:
        parent.stdin.write(IMAGE)
        parent.stdin.close()
        with alive.open() as pipe:
            parent.send_signal(signal.SIGKILL)
            # The pipe ends once the last process that holds it is gone.
            assert pipe.read() == ""


def test_a_long_markdown_list_is_read_in_little_memory(open_parser):
    assert open_parser(parse_memory_mb=120).parse_text(b"- An item\n" * 50_000, "a.md").passages
