# stageblame checks its own support example, answered by the stand-in model.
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
  stageblame:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # the comment
      statuses: write # the verdict beside the commit
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Start the stand-in model
        run: |
          make .venv/.runtime
          nohup .venv/bin/python -m stageblame.standin --port 8089 >/dev/null 2>&1 &
          timeout 30 bash -c 'until (: </dev/tcp/127.0.0.1/8089) 2>/dev/null; do sleep 0.2; done'
      - uses: ./action/host
        with:
          config: fixtures/support/stageblame.toml
          install: none
        env:
          OPENAI_BASE_URL: http://127.0.0.1:8089/v1
          OPENAI_API_KEY: unused
