"""Files in, findings and edited files out. No disk, network, subprocess or settings."""
