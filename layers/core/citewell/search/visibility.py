"""What one scope sees of one segment, once the change log is applied."""

from collections.abc import Sequence

import numpy as np

from citewell.search.filters import FileAttributes
from citewell.search.segment import Segment
from citewell.search.snapshot import Change, Scope


class Visibility:
    """Masks over the segment's `files` and `rows`."""

    def __init__(self, segment: Segment, changes: Sequence[Change], scope: Scope) -> None:
        self.segment = segment
        self._changed: dict[int, FileAttributes] = {}
        self.files = np.ones(len(segment.files), np.bool_)
        for change in changes:
            self._apply(change)
        if scope.filter is not None or scope.principals is not None:
            principals = set(scope.principals or ())
            for number in np.flatnonzero(self.files).tolist():
                attributes = self.attributes(number)
                allowed = scope.principals is None or not principals.isdisjoint(attributes.principals)
                self.files[number] = allowed and scope.matches(attributes)
        self.rows = self.files[segment.file_of_row]
        self.size = int(np.count_nonzero(self.rows))

    def attributes(self, file_number: int) -> FileAttributes:
        return self._changed.get(file_number) or self.segment.files[file_number].attributes

    def _apply(self, change: Change) -> None:
        number = self.segment.file_numbers[change.file_id]
        attributes = self.attributes(number)
        if change.revision != attributes.revision:
            return
        if change.deleted:
            self.files[number] = False
        else:
            update = {"metadata": change.metadata, "principals": change.principals}
            self._changed[number] = attributes.model_copy(update=update)
