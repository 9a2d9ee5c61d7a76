"""What all background work shares: jobs, leases, events, budgets and calls to the outside."""
