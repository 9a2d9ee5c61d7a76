"""Wiring: builds the services once, and names the work that workflows and schedules run."""
