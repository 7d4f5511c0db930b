"""A PDF as a person sees it: from letters to lines, rows, tables, the order of reading and paragraphs."""
