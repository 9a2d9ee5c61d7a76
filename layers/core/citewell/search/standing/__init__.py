"""Which rule is in force. `standings.py` is the way in."""
