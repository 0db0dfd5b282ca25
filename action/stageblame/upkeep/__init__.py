"""Jobs around the check: setting a repository up, and keeping its measurements honest."""
