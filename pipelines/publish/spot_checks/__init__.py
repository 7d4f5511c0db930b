"""From the verdicts of spot checks to published figures."""
