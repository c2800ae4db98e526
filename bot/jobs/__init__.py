"""The durable queue, the schedule, and what the service remembers of each repository."""
