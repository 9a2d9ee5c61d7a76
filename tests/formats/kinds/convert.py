"""Has LibreOffice save the sources in its other formats, as `converted.zip`. The tests do not need it.

python -m tests.formats.kinds.convert
"""

import subprocess
import tempfile
from pathlib import Path

from tests.formats.kinds.sources import SOURCES
from tests.formats.samples import zipped

TARGETS = {"docx": "docx doc rtf odt html", "xlsx": "xlsx xls ods", "pptx": "pptx ppt odp"}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "saved")
        for extension, build in SOURCES.items():
            source = Path(scratch, f"resaved.{extension}")
            source.write_bytes(build())
            for target in TARGETS[extension].split():
                subprocess.run(["soffice", "--headless", "--convert-to", target, "--outdir", saved, source], check=True)
        files = {path.name: path.read_bytes() for path in sorted(saved.glob("resaved.*"))}
        Path(__file__).with_name("converted.zip").write_bytes(zipped(files))
