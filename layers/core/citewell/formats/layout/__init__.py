"""From where text stands on a page to its paragraphs, headings and tables. PDF files and scans both come here.

`gaps` makes a page's lines. `writer` then removes the `margins`, cuts each page into `regions`, finds the `extents` of
their tables, and takes the other lines for `paragraphs`.
"""
