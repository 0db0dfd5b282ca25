# Looks for rotten fixtures and an untrue judge, and keeps one issue up to date.
name: stageblame upkeep

on:
  schedule:
    - cron: "43 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: stageblame-upkeep # two runs at once could each open an issue

jobs:
  upkeep:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # a set's age comes from its history
      # Add a step here that downloads your recent ledger or trace export to the path below.
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/stageblame-cache
          key: stageblame-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: stageblame-
      - uses: OWNER/stageblame@v1 # zizmor: ignore[unpinned-uses] until you pin it to a commit
        with:
          upkeep: true
          ledger: ledger.jsonl.gz # without one, only the judge is checked
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
      - uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: always() # pull requests take the judge's calibration from it
        with:
          path: ${{ runner.temp }}/stageblame-cache
          key: stageblame-${{ github.run_id }}-${{ github.run_attempt }}
