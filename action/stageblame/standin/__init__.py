"""A small rule-following stand-in for a language model, so that the examples run with no key."""
