"""What a steward reads: the audit, the review queue, spot checks, scores and the digest. `Recall` offers each."""
