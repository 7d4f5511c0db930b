"""Rough sizes in bytes of what a view makes, which `spend` counts against the limit on its memory."""

ITEM_BYTES = 8  # a place in a list
CELL_BYTES = 16  # a cell that is no text, or a member of a set
KEY_BYTES = 64  # a key to sort by, or an entry of an object
ROW_BYTES = 100
SET_BYTES = 300  # an empty one
