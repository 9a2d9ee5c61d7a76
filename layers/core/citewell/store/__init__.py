"""The ports, and the records that every layer above stores in them."""
