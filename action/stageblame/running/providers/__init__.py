"""Model providers, reached through their official SDKs."""
