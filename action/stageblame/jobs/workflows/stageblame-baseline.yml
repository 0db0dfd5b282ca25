# Scores the default branch, whose cache every pull request can read.
name: stageblame baseline

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *" # answers expire after a week
  workflow_dispatch:

permissions: {}

concurrency:
  group: stageblame-baseline

jobs:
  baseline:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/stageblame-cache
          key: stageblame-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: stageblame-
      - uses: OWNER/stageblame@v1 # zizmor: ignore[unpinned-uses] until you pin it to a commit
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
      - uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: always() # a failed or cancelled check has paid for its answers too
        with:
          path: ${{ runner.temp }}/stageblame-cache
          key: stageblame-${{ github.run_id }}-${{ github.run_attempt }}
