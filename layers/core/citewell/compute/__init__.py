"""Tables as data: typed columns, a small algebra over them, and the linking of a question to a program."""
