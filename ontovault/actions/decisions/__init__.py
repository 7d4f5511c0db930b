"""What a steward decides: checked against the index, and appended to the vault's own record."""
