"""Which entity each decision is about today, though its document may have moved or changed."""
