"""Which entity amends which. What that makes of a field is in `resolving/amending.py`."""
