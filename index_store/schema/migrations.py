"""The tables of `ontology.db`. A released migration never changes; a new format adds one."""

import sqlite3

from sqlite_utils import Database, Migrations

MIGRATIONS = Migrations("ontology")

_FORMAT_1 = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE generations (generation INTEGER PRIMARY KEY, indexed_at TEXT NOT NULL UNIQUE, run_id TEXT);

CREATE TABLE files (
    path TEXT PRIMARY KEY, name_key TEXT NOT NULL, stamp TEXT, hash TEXT, signature TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX "files by name" ON files (name_key);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, title TEXT NOT NULL, modified_ns INTEGER NOT NULL,
    object_type TEXT, object_type_key TEXT
);
CREATE TABLE note_texts (
    id INTEGER PRIMARY KEY, snippet TEXT NOT NULL, headings TEXT NOT NULL, properties TEXT NOT NULL, text TEXT NOT NULL
);
CREATE TABLE properties (
    path TEXT NOT NULL, key_fold TEXT NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL, value TEXT,
    line INTEGER NOT NULL, field TEXT,
    PRIMARY KEY (path, key_fold, position)
) WITHOUT ROWID;
CREATE TABLE links (
    path TEXT NOT NULL, position INTEGER NOT NULL, line INTEGER NOT NULL, target TEXT NOT NULL,
    name_key TEXT NOT NULL, target_path TEXT,
    PRIMARY KEY (path, position)
) WITHOUT ROWID;
CREATE INDEX "links by name" ON links (name_key, target_path);
CREATE INDEX "broken links" ON links (path) WHERE target_path IS NULL;
CREATE TABLE tags (path TEXT NOT NULL, tag TEXT NOT NULL, PRIMARY KEY (path, tag)) WITHOUT ROWID;
CREATE TABLE chunks (
    path TEXT NOT NULL, key INTEGER NOT NULL, line INTEGER NOT NULL, heading TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX "chunks by note" ON chunks (path, key);
CREATE INDEX "chunks by key" ON chunks (key);
CREATE VIRTUAL TABLE keyword_index USING fts5 (
    title, aliases, headings, properties, body,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"
);

CREATE TABLE entity_notes (
    path TEXT PRIMARY KEY, entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, inferred INTEGER NOT NULL,
    declared_fields INTEGER NOT NULL, role TEXT NOT NULL, names TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX "notes by entity" ON entity_notes (entity_type, entity_id);
CREATE TABLE note_names (name TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (name, path)) WITHOUT ROWID;
CREATE TABLE reference_keys (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, name_key TEXT NOT NULL,
    PRIMARY KEY (entity_type, entity_id, name_key)
) WITHOUT ROWID;
CREATE INDEX "entities by reference" ON reference_keys (name_key);

CREATE TABLE field_confidence (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, field_name TEXT NOT NULL, confidence TEXT NOT NULL,
    extraction_method TEXT NOT NULL,
    PRIMARY KEY (entity_type, entity_id, field_name)
) WITHOUT ROWID;
CREATE TABLE field_values (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, field_name TEXT NOT NULL, position INTEGER NOT NULL,
    value NOT NULL, unresolved INTEGER NOT NULL,
    PRIMARY KEY (entity_type, entity_id, field_name, position)
) WITHOUT ROWID;
CREATE TABLE field_evidence (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, position INTEGER NOT NULL, field_name TEXT NOT NULL, value,
    path TEXT NOT NULL, line INTEGER NOT NULL, quote TEXT NOT NULL, words TEXT NOT NULL, method TEXT NOT NULL,
    rule TEXT NOT NULL, problem TEXT,
    PRIMARY KEY (entity_type, entity_id, position)
) WITHOUT ROWID;

CREATE TABLE findings (
    kind TEXT NOT NULL, path TEXT NOT NULL, line INTEGER, field_name TEXT, message TEXT NOT NULL,
    entity_type TEXT, entity_id TEXT
);
CREATE INDEX "findings by note" ON findings (path) WHERE entity_id IS NULL;
CREATE INDEX "findings by entity" ON findings (entity_type, entity_id) WHERE entity_id IS NOT NULL;
CREATE INDEX "findings by kind" ON findings (kind, path);
PRAGMA user_version = 1
"""

# A new table's name starts with an underscore, since any other may be that of a user's type.
_FORMAT_2 = """
ALTER TABLE notes ADD COLUMN is_template INTEGER NOT NULL DEFAULT 0;
ALTER TABLE notes ADD COLUMN attachment TEXT;
CREATE INDEX "_attachments by state" ON notes (attachment) WHERE attachment NOTNULL;
ALTER TABLE note_texts ADD COLUMN pages TEXT;
ALTER TABLE field_evidence ADD COLUMN page INTEGER;
ALTER TABLE field_evidence ADD COLUMN is_ocr INTEGER NOT NULL DEFAULT 0;
CREATE TABLE _attached (
    path TEXT NOT NULL, entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, PRIMARY KEY (entity_type, entity_id, path)
) WITHOUT ROWID;
CREATE INDEX "_attached by file" ON _attached (path);
ALTER TABLE field_evidence ADD COLUMN is_rejected INTEGER NOT NULL DEFAULT 0;
CREATE INDEX "_values in doubt" ON field_confidence (entity_type, entity_id, field_name, confidence)
    WHERE confidence != 'EXTRACTED';
CREATE TABLE _decisions (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, position INTEGER NOT NULL, field_name TEXT NOT NULL,
    id TEXT NOT NULL, path TEXT NOT NULL, line INTEGER NOT NULL, standing TEXT NOT NULL, record TEXT NOT NULL,
    PRIMARY KEY (entity_type, entity_id, position)
) WITHOUT ROWID;
ALTER TABLE field_evidence ADD COLUMN score REAL;
CREATE TABLE _passed_over (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, position INTEGER NOT NULL, field_name TEXT NOT NULL, value,
    path TEXT NOT NULL, line INTEGER NOT NULL, quote TEXT NOT NULL, words TEXT NOT NULL, page INTEGER,
    method TEXT NOT NULL, reason TEXT NOT NULL, score REAL, teaching REAL,
    PRIMARY KEY (entity_type, entity_id, position)
) WITHOUT ROWID;
CREATE TABLE _models (
    entity_type TEXT NOT NULL, field_name TEXT NOT NULL, score TEXT NOT NULL, PRIMARY KEY (entity_type, field_name)
);
CREATE TABLE _outlines (
    path TEXT PRIMARY KEY, frontmatter TEXT NOT NULL, has_fields INTEGER NOT NULL, body TEXT NOT NULL,
    has_views INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE _outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, run_id TEXT NOT NULL, record TEXT NOT NULL);
UPDATE meta SET key = 'inputs' WHERE key = 'recipe';
PRAGMA user_version = 2
"""

_FORMAT_3 = """
CREATE INDEX "_files by hash" ON files (hash);
CREATE INDEX "_templates" ON notes (path) WHERE is_template;
ALTER TABLE _decisions ADD COLUMN placement TEXT NOT NULL DEFAULT '';
CREATE TABLE _profiles (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, profile TEXT NOT NULL, PRIMARY KEY (entity_type, entity_id)
) WITHOUT ROWID;
CREATE TABLE _match_keys (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, is_sought INTEGER NOT NULL, key TEXT NOT NULL,
    PRIMARY KEY (entity_type, entity_id, is_sought, key)
) WITHOUT ROWID;
CREATE INDEX "_match_keys by key" ON _match_keys (entity_type, key, is_sought);
CREATE TABLE _ties (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, original_id TEXT NOT NULL, is_named INTEGER NOT NULL,
    agreed TEXT NOT NULL, fits INTEGER NOT NULL,
    PRIMARY KEY (entity_type, entity_id, original_id, is_named)
) WITHOUT ROWID;
CREATE INDEX "_ties by original" ON _ties (entity_type, original_id);
CREATE TABLE _amended (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, position INTEGER NOT NULL, field_name TEXT NOT NULL,
    amendment_id TEXT NOT NULL, day TEXT, before TEXT NOT NULL, after TEXT NOT NULL, standing TEXT NOT NULL,
    path TEXT NOT NULL, line INTEGER NOT NULL, quote TEXT NOT NULL, page INTEGER,
    PRIMARY KEY (entity_type, entity_id, position)
) WITHOUT ROWID;
CREATE TABLE _likenesses (
    fingerprint TEXT NOT NULL, path TEXT NOT NULL, phrases REAL NOT NULL, names REAL NOT NULL, clues REAL NOT NULL,
    is_whole INTEGER NOT NULL, is_same INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, path)
) WITHOUT ROWID;
CREATE INDEX "_likenesses by file" ON _likenesses (path);
CREATE TABLE _spot_checks (
    entity_type TEXT NOT NULL, field_name TEXT NOT NULL, input TEXT NOT NULL, figures TEXT NOT NULL,
    PRIMARY KEY (entity_type, field_name)
);
CREATE TABLE _dated (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, field_name TEXT NOT NULL, changes_on TEXT NOT NULL,
    PRIMARY KEY (entity_type, entity_id, field_name)
) WITHOUT ROWID;
CREATE INDEX "_dated by day" ON _dated (changes_on);
CREATE TABLE _worked_out (
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, field_name TEXT NOT NULL, formula TEXT NOT NULL,
    inputs TEXT NOT NULL, doubted TEXT NOT NULL, cause TEXT,
    PRIMARY KEY (entity_type, entity_id, field_name)
) WITHOUT ROWID;
CREATE TABLE _name_answers (
    position INTEGER PRIMARY KEY, first TEXT NOT NULL, second TEXT NOT NULL, is_same INTEGER NOT NULL
);
CREATE VIEW _members AS SELECT path, entity_type, entity_id, role FROM entity_notes WHERE role != 'mention';
PRAGMA user_version = 3
"""


def _execute(database: Database, script: str) -> None:
    for statement in script.split(";"):
        database.execute(statement)


@MIGRATIONS()
def m001_first_format(database: Database) -> None:
    _execute(database, _FORMAT_1)


@MIGRATIONS()
def m002_second_format(database: Database) -> None:
    _execute(database, _FORMAT_2)


@MIGRATIONS()
def m003_third_format(database: Database) -> None:
    _execute(database, _FORMAT_3)


def migrate(connection: sqlite3.Connection) -> None:
    """Each migration is one transaction, so a kill leaves one format or the next."""
    MIGRATIONS.apply(Database(connection, execute_plugins=False, recursive_triggers=False))
