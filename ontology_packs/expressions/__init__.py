"""The Bases language, for views and for formulas, and the parts that Dataview shares with it."""
