"""From tables of text to encoded records."""
