"""OpenDocument texts, decks and spreadsheets."""
