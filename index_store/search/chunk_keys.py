"""What is embedded for a chunk, and the key that joins it to its vector."""

from hashlib import blake2b


def embedding_text(heading: str, text: str) -> str:
    """Holds nothing of the note's path or properties, so a rename or a property edit embeds nothing."""
    return f"{heading}\n{text}" if heading else text


def chunk_key(heading: str, text: str) -> int:
    return int.from_bytes(blake2b(embedding_text(heading, text).encode(), digest_size=8).digest(), signed=True)
