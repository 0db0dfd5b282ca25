"""The GitHub side of stageblame: the event, the comment and the gate."""
