"""How well and how fast PDFs are read.

python -m benchmarks.documents accuracy FOLDER --text FOLDER --part held-out --errors
python -m benchmarks.documents speed FOLDER
python -m benchmarks.documents memory FOLDER

A folder holds `labels.jsonl` and `vault`. `--text` names one with the same contracts as notes, to compare with.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import pypdfium2

from benchmarks.extraction import show
from extractors.note import Note
from extractors.parsing.parser import parse_note
from extractors.readers import read_attachment
from pipelines.runtime.sandbox import guarded_map
from tests.support.entity_types import built_in_type
from tests.support.labelled_sets import Case, labelled_rows
from tests.support.scoring import score

LONG_FILE_PAGES = 2000


def accuracy(folder: Path, text_folder: Path | None, part: str, show_errors: bool) -> None:
    rows = labelled_rows(folder, part)
    forms = {"PDFs": (folder, ".pdf")} | ({"text": (text_folder, ".md")} if text_folder else {})
    for form, (root, suffix) in forms.items():
        cases = (Case(r["path"], _note((root / "vault" / r["path"]).with_suffix(suffix)), r["fields"]) for r in rows)
        scores, errors = score(cases, built_in_type("contracts", "Contract"))
        print(f"{len(rows)} contracts as {form}")
        show(scores, errors if show_errors else [])


def speed(files: list[Path]) -> None:
    """CPU time, the best of three rounds in turn."""
    contents = [file.read_bytes() for file in files]
    rounds = [(_cpu_seconds(_bare_text, contents), _cpu_seconds(_read, contents)) for _ in range(3)]
    bare, ours = map(min, zip(*rounds, strict=True))
    pages = sum(len(pypdfium2.PdfDocument(data)) for data in contents)
    print(f"{pages:,} pages: {ours:.2f} s, and {bare:.2f} s for bare pypdfium2 ({ours / bare:.2f} times)")


def memory(files: list[Path]) -> None:
    """The peak of a worker that reads the contracts bound into one long file."""
    with tempfile.TemporaryDirectory() as folder:
        long_file = Path(folder, "long.pdf")
        # In a process of its own, since a worker's peak starts from its parent's.
        list(guarded_map(_bind, [(files, long_file)], processes=1))
        [(_, result)] = guarded_map(_measured, [long_file], processes=1)
        print(f"{long_file.stat().st_size / 10**6:.0f} MB, {result}")


def _bind(task: tuple[list[Path], Path]) -> None:
    bound = pypdfium2.PdfDocument.new()
    sources = cycle(task[0])
    while (missing := LONG_FILE_PAGES - len(bound)) > 0:
        source = pypdfium2.PdfDocument(next(sources))
        bound.import_pages(source, list(range(min(missing, len(source)))))
    bound.save(task[1])


def _measured(file: Path) -> str:
    pages = len(read_attachment(file.name, file.read_bytes(), ocr=False).pages)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{pages:,} pages: {time.process_time():.1f} s of CPU time, and a peak of {peak:.0f} MiB"


def _note(file: Path) -> Note:
    return (_read if file.suffix == ".pdf" else parse_note)(file.read_bytes())


def _read(data: bytes) -> Note:
    return read_attachment("contract.pdf", data, ocr=False)


def _bare_text(data: bytes) -> str:
    with pypdfium2.PdfDocument(data) as document:
        return "".join(page.get_textpage().get_text_range() for page in document)


def _cpu_seconds(read: Callable[[bytes], object], contents: list[bytes]) -> float:
    started = time.process_time()
    for data in contents:
        read(data)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["accuracy", "speed", "memory"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--text", type=Path)
    parser.add_argument("--part", choices=["all", "tuning", "held-out"], default="all")
    parser.add_argument("--errors", action="store_true", help="list each wrong or missed value")
    options = parser.parse_args()
    if options.what == "accuracy":
        accuracy(options.folder, options.text, options.part, options.errors)
    else:
        {"speed": speed, "memory": memory}[options.what](sorted(options.folder.rglob("*.pdf")))


if __name__ == "__main__":
    main()
