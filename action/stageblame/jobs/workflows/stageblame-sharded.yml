# In place of stageblame.yml, to spread the first look at the cases over several machines.
name: stageblame

# No `paths` filter: a required check that never starts stays pending for good.
on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: stageblame-${{ github.ref }}
  cancel-in-progress: true

jobs:
  shard:
    runs-on: ubuntu-latest
    continue-on-error: true # the last job makes whatever calls are missing
    strategy:
      fail-fast: false
      matrix:
        part: [1, 2, 3]
    permissions:
      contents: read
      pull-requests: read # an accepted change needs no calls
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
        with:
          shard: ${{ matrix.part }}/3
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: stageblame-shard-${{ matrix.part }}
          path: ${{ runner.temp }}/stageblame-cache
          overwrite: true
          retention-days: 1

  stageblame: # the check to mark as required
    needs: shard
    if: always() # a skipped job would count as a pass
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # the comment
      statuses: write # the verdict beside the commit
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/stageblame-cache
          key: stageblame-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: stageblame-
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true
        with:
          pattern: stageblame-shard-*
          path: ${{ runner.temp }}/stageblame-cache
      - uses: OWNER/stageblame@v1 # zizmor: ignore[unpinned-uses] until you pin it to a commit
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
      - uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: always() # a failed or cancelled check has paid for its answers too
        with:
          path: ${{ runner.temp }}/stageblame-cache
          key: stageblame-${{ github.run_id }}-${{ github.run_attempt }}
