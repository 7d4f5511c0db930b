"""What is embedded for a chunk, and the key that joins it to its vector."""

from hashlib import blake2b


def embedding_text(heading: str, text: str) -> str:
    """The text to embed. It has no path or property, so a rename or a property edit embeds nothing."""
    return f"{heading}\n{text}" if heading else text


def chunk_key(heading: str, text: str) -> int:
    """A hash of the text to embed, as a signed 64-bit integer, which SQLite and LanceDB both take."""
    hashed = blake2b(embedding_text(heading, text).encode(), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)
