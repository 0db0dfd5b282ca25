"""Fill the report from what the experiments found."""
