"""What search needs: the keyword index's text, the embedder, and the vectors."""
