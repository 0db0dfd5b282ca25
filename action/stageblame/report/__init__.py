"""The reports as models. `build` fills them, `words` says what they mean, and `views` lays that out."""
