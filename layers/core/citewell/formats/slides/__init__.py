"""Decks: PPTX and PPT."""
