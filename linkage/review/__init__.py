"""Clerical review: the verdicts, the queue, the page and the spreadsheet."""
