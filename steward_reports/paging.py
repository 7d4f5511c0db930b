"""Taking one page of a report by `limit` and `offset`."""

from typing import TypeVar

from ontology_packs.errors import BadUserInput

Item = TypeVar("Item")


def check_page(limit: int | None, offset: int) -> None:
    if offset < 0 or (limit is not None and limit < 0):
        raise BadUserInput("limit and offset cannot be negative.")


def page_of(items: list[Item], limit: int | None, offset: int) -> tuple[list[Item], int | None]:
    """The page, and the offset of the next one if there is more."""
    page = items[offset:][:limit]
    end = offset + len(page)
    return page, end if end < len(items) else None
