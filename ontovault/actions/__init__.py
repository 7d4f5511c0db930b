"""The work that several doors share: deciding, editing notes, exporting, and reading by a model."""
