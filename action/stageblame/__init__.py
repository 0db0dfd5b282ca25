"""Find the stage of an LLM pipeline that a pull request made worse."""
