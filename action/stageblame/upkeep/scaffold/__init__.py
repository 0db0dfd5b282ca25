"""Guess a pipeline from a repository, and write the files that stageblame needs for it."""
