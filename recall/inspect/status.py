"""The state of an index, with every note that was skipped or only partly read."""

from index_store.disk.settings import load_settings
from index_store.generation.snapshot import FORMAT_VERSION, Snapshot
from index_store.reads.findings import UNREADABLE_KINDS, find
from index_store.reads.statistics import row_count
from recall.result import Answer, Freshness


class UnreadNote(Answer):
    path: str
    line: int | None = None
    reason: str


class Status(Answer):
    vault: str
    index: str
    format_version: int
    generation: int
    run_id: str | None
    packs: list[str]
    notes: int
    attachments: dict[str, int]  # by how much of them is read
    entities: dict[str, int]
    chunks: int
    embedding_model: str | None  # None while embedding is off
    llm: bool
    methods: dict[str, str]  # of extraction, strongest first, each in a phrase
    freshness: Freshness
    skipped: list[UnreadNote]
    partly_read: list[UnreadNote]


def status(snapshot: Snapshot, freshness: Freshness) -> Status:
    publication = snapshot.publication
    settings = load_settings(snapshot.locations)
    unread = find(snapshot, UNREADABLE_KINDS)
    unreadable = {path for (path,) in snapshot.rows("SELECT path FROM notes WHERE attachment = 'unreadable'")}
    skipped = [row for row in unread if row.kind == "skipped_file" or row.path in unreadable]
    partly_read = [row for row in unread if row.kind != "skipped_file" and row.path not in unreadable]
    return Status(
        vault=str(snapshot.locations.vault),
        index=str(snapshot.locations.index),
        format_version=FORMAT_VERSION,
        generation=publication.generation,
        run_id=publication.run_id,
        packs=list(snapshot.catalog.packs),
        notes=publication.notes,
        attachments=publication.attachments,
        entities={found.schema: row_count(snapshot, found.table) for found in snapshot.catalog},
        chunks=publication.chunks,
        embedding_model=settings.embedding_model if settings.embed else None,
        llm=settings.llm,
        methods=publication.methods,
        freshness=freshness,
        skipped=[UnreadNote(path=row.path, reason=row.message) for row in skipped],
        partly_read=[UnreadNote(path=row.path, line=row.line, reason=row.message) for row in partly_read],
    )
