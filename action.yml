name: stageblame
description: Find the stage of an LLM pipeline that a pull request made worse.

# stageblame-bot applies the defaults, so that they are the same in both actions.
inputs:
  github-token:
    description: The token for comments and statuses, and for fetching the base.
    default: ${{ github.token }}
  config:
    description: The path of the config. Defaults to `stageblame.toml`.
  install:
    description: >-
      How to install the dependencies of Python stages: `auto` (the default) finds the usual lock or
      requirements file, `none` uses the Python at hand, and anything else is a shell command.
  cache:
    description: The folder for model answers. Defaults to `stageblame-cache` in the runner's temp folder.
  concurrency:
    description: The most calls in flight at once. Defaults to 64.
  max-calls:
    description: The most calls that the check may make. No limit by default.
  frozen-only:
    description: Skip the integration set. Defaults to `false`.
  fail-on:
    description: >-
      The verdict that fails the job: `regression` (the default), `inconclusive` (and regressions too),
      or `never`. A check that could not measure always fails.
  comment:
    description: Comment on the pull request. Defaults to `true`.
  comment-author:
    description: The login of the GitHub App that `github-token` belongs to, such as `my-app[bot]`.
  name:
    description: Gives this job a comment and a status of its own. Defaults to the config's path and `matrix`.
  matrix:
    description: The job's matrix as JSON, which keeps unnamed matrix jobs apart.
    default: ${{ toJSON(matrix) }}
  shard:
    description: "`I/N`: only fill the cache for part I of N of the cases, with no verdict."
  upkeep:
    description: Check the fixtures and the judge instead, and keep one issue up to date. Defaults to `false`.
  ledger:
    description: For `upkeep`, the path of a ledger or trace export to compare the fixtures with.

outputs:
  verdict:
    description: "`pass`, `inconclusive`, `regression` or `error`."
  accepted:
    description: "`true` if a maintainer has accepted the result."
  blamed:
    description: The blamed stages, worst first, as a JSON list.
  changed:
    description: The changed stages, as a JSON list.
  markdown-report:
    description: The path of the report as Markdown.
  json-report:
    description: The path of the report as JSON.
  html-report:
    description: The path of the report as one HTML page.

runs:
  using: docker
  image: Dockerfile

branding:
  icon: git-pull-request
  color: red
