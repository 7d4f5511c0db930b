"""From an entity's evidence, decisions, amendments and formulas to its rows. These are pure, so workers run them."""
