"""`citewell doctor`."""

from typing import Annotated

import typer

from citewell.cli.exits import Exit
from citewell.cli.options import AsJson
from citewell.cli.terminal import one_line, print_json


def doctor(
    timeout: Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="How long a model may take.")] = 60,
    as_json: AsJson = False,
) -> None:
    """Try the configured models, and say what is wrong.

    It reads the settings of this shell, as `serve` and `ask` do, and sends each model one short request with none
    of your documents in it. OPENAI_MODEL is asked a question about two invented files, and its answer is checked.
    With CITEWELL_URL set, it also tries that server and its key.
    """
    from citewell.cli.checkup import check_up

    findings = []
    for finding in check_up(timeout):
        findings.append(finding)
        if not as_json:
            print(f"{finding.state:8}{finding.subject:20}{one_line(finding.detail)}", flush=True)
    if as_json:
        print_json([finding._asdict() for finding in findings])
    if any(finding.state == "failed" for finding in findings):
        raise typer.Exit(Exit.FAILED)
