"""Answers and plain tables as CSV or as a workbook. Each writer gives bytes."""
