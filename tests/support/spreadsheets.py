"""Exporting an answer as a sheet, and reading a sheet back as decisions, in this process."""

import openpyxl
from click.testing import CliRunner

from ontovault.actions.decisions.from_file import read_requests
from ontovault.cli import cli

MATTERS = ("--schema", "legal.Matter")


def recall_output(vault, *arguments):
    arguments = ["recall", *map(str, arguments), *vault.places]
    return CliRunner().invoke(cli, arguments, standalone_mode=False, catch_exceptions=False).stdout


def workbook(vault, file, *arguments):
    recall_output(vault, *arguments, "--xlsx", file)
    return openpyxl.load_workbook(file)


def records(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_sheet(vault, content, schema=None):
    file = vault.folder / "decisions"
    if isinstance(content, openpyxl.Workbook):
        content.save(file)
    else:
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    with vault.open() as memory:
        return read_requests(file, memory, schema)
