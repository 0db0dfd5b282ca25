"""The settings in stageblame.toml."""
