"""The state machines. Step Functions and the local runner execute the same files."""
