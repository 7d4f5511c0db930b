"""The vault as it is now: its files, and what its Obsidian settings say of them."""
