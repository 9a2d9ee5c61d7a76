"""Reading one file for some columns, with a language model or without."""
