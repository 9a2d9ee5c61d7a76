"""What the command's exit codes mean."""

from enum import IntEnum

from citewell.errors import CitewellError, Forbidden, InvalidRequest, NotFound, TooLarge, Unauthorized


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    INVALID = 2
    REFUSED = 3
    NOT_FOUND = 4
    TRY_AGAIN = 5
    IN_PART = 6
    INTERRUPTED = 130


MEANINGS = {
    Exit.DONE: "Done. An answer of “not found” counts as done.",
    Exit.FAILED: "It failed, and the same command would fail again.",
    Exit.INVALID: "An argument, a setting or an input file is wrong.",
    Exit.REFUSED: "The key is missing, wrong or lacks the permission.",
    Exit.NOT_FOUND: "The collection, file, run, connector, watch, key or webhook does not exist for this key.",
    Exit.TRY_AGAIN: "The server or a model is out of reach, busy or not ready. Try again later.",
    Exit.IN_PART: "Some files of a sync, or some questions of an `eval`, failed. The rest are done.",
    Exit.INTERRUPTED: "Interrupted with Ctrl-C.",
}


def exit_of(error: CitewellError) -> Exit:
    match error:
        case Unauthorized() | Forbidden():
            return Exit.REFUSED
        case NotFound():
            return Exit.NOT_FOUND
        case InvalidRequest() | TooLarge():
            return Exit.INVALID
    return Exit.TRY_AGAIN if error.retryable else Exit.FAILED
