"""Starts, reads and cancels research runs, waits for answers, and manages watches."""

from citewell.aws.gateway import api_handler

handler = api_handler("research")
