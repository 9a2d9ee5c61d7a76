"""Follow-ups: a question is read with the turns before it, in whichever mode it is asked."""
