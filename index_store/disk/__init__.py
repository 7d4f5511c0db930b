"""What every file of the index needs: its place, its locks, the settings, and safe writes."""
