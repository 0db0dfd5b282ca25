# Answers `/stageblame accept REASON`. Never add a checkout: anyone who can comment starts this job.
name: stageblame accept

on:
  issue_comment:
    types: [created]

permissions: {}

jobs:
  accept:
    if: github.event.issue.pull_request && startsWith(github.event.comment.body, '/stageblame')
    runs-on: ubuntu-latest
    permissions:
      actions: write # to re-run the failed check
      pull-requests: write # to record the acceptance
    steps:
      - uses: OWNER/stageblame@v1 # zizmor: ignore[unpinned-uses] until you pin it to a commit
