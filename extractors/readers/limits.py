"""How much of an attachment is too much. Listing the vault has refused a file that is too large."""

from extractors.parsing.parser import UnreadableNote

MAX_TEXT_CHARACTERS = 20_000_000
MAX_PAGES = 5_000
MAX_OCR_PAGES = 100  # of one file
MAX_UNPACKED_BYTES = 50_000_000  # of one XML part of a Word file. Pictures are never unpacked


def check_length(characters: int) -> None:
    if characters > MAX_TEXT_CHARACTERS:
        raise UnreadableNote(f"Its text is over the limit of {MAX_TEXT_CHARACTERS:,} characters. Split it.")
