"""Values that follow from an entity's other values."""
