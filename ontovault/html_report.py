"""The audit as one self-contained page."""

from pathlib import Path

from ontology_packs.errors import BadUserInput
from ontovault.workbench.rendering import obsidian_url, static_file, templates
from recall import Audit, Description, Status

_OWN_TITLE = b"<title>Audit of "
_HEAD_BYTES = 1000


def write_report(
    file: Path, audit: Audit, whole: Audit, description: Description, status: Status, *, in_full: bool
) -> None:
    """Writes the page. `audit` has the findings to list, and `whole` the counts of every kind."""
    vault = Path(status.vault)
    types = {}
    for described in sorted(description.types, key=lambda described: -described.count):
        if described.count:
            coverage = {name: field.coverage for name, field in described.fields.items()}
            types[described.schema] = (described.count, coverage)
    template = templates().get_template("audit_report.html")
    page = template.render(
        vault=vault.name,
        status=status,
        audit=audit,
        whole=whole,
        types=types,
        only_counted="" if in_full else "broken_link",
        address=lambda item: obsidian_url(vault, item.path),
        style=static_file("parts.css").decode(),
    )
    try:
        if _is_someones_work(file, vault):
            raise BadUserInput(f"--html: {file} is a note or a file of yours. Name a new one, such as audit.html.")
        file.write_text(page, encoding="utf-8")
    except OSError as error:
        raise BadUserInput(f"--html: {file} cannot be written: {error.strerror}.") from None


def _is_someones_work(file: Path, vault: Path) -> bool:
    """Whether the file must not be replaced: it is no earlier report, nor a web page outside the vault."""
    real = file.resolve()
    if real.suffix.lower() == ".md":
        return True
    if not (real.is_file() and real.stat().st_size):
        return False
    if real.suffix.lower() in (".html", ".htm") and not real.is_relative_to(vault):
        return False
    with real.open("rb") as stream:
        return _OWN_TITLE not in stream.read(_HEAD_BYTES)
