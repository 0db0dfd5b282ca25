"""One memoised call, and the providers and workers behind it."""
