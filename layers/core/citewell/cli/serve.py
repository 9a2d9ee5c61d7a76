"""`citewell serve`."""

from pathlib import Path
from typing import Annotated

import typer

from citewell.local.platforms import require_supported_platform


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")] = 8000,
    data_dir: Annotated[
        Path | None, typer.Option(file_okay=False, help="Where everything is stored. Default: your data folder.")
    ] = None,
) -> None:
    """Serve both APIs and the console from this machine."""
    require_supported_platform()
    from citewell.cli.server import run_server

    run_server(host, port, data_dir)
