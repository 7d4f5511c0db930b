"""A Word file as a person sees it. `document.py` walks it, and the others answer its questions."""
