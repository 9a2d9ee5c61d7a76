"""Collections and the records of their files, and the callers' changes to them."""
