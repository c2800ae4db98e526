"""The HTTP side of the service: webhooks, probes, metrics and the fleet page."""
