"""From the words of a question to a program, with no language model."""
