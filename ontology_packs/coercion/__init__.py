"""Numbers, money and dates as people type them, read into values."""
