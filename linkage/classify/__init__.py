"""From comparison vectors to classes."""
