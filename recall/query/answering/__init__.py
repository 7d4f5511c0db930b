"""From a planned request to its answer: the counts, the page of hits, the totals and their likely error."""
