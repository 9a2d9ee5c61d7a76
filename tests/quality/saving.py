"""Rows saved in the formats that people keep tables in."""

import csv
import io
from datetime import date

import docx
import xlsxwriter
from xlsxwriter.utility import xl_cell_to_rowcol

from tests.formats.samples import saved


def as_xlsx(rows, merged=(), bold=()):
    """`merged` are ranges such as "A1:B1", and `bold` the numbers of rows from 0."""
    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet, heavy, day = book.add_worksheet(), book.add_format({"bold": True}), book.add_format({"num_format": 14})
        for cells in merged:
            row, column = xl_cell_to_rowcol(cells.partition(":")[0])
            sheet.merge_range(cells, rows[row][column], heavy)
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                if cell != "":
                    sheet.write(number, column, cell, heavy if number in bold else day if type(cell) is date else None)
    return out.getvalue()


def as_csv(rows, separator=","):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(rows)
    return out.getvalue().encode("utf-8-sig")


def as_docx(title, intro, rows, merged=()):
    """`merged` are ranges as in a sheet."""
    document = docx.Document()
    document.add_heading(title, 1)
    document.add_paragraph(intro)
    table = document.add_table(len(rows), max(map(len, rows)))
    for cells in merged:
        first, last = (table.cell(*xl_cell_to_rowcol(end)) for end in cells.split(":"))
        first.merge(last)
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            if cell != "":
                table.cell(number, column).text = str(cell)
    return saved(document)


def as_markdown(title, intro, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    return "\n".join([f"# {title}", "", intro, "", *lines, ""]).encode()


def as_html(title, intro, rows):
    lines = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<html><body><h1>{title}</h1><p>{intro}</p><table>{lines}</table></body></html>".encode()
