"""The stages that read files: notes, attachments and decisions."""
