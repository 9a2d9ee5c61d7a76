"""Documents and quotes, and the sentences, words and names in them."""
