#!/usr/bin/env bash
# Install stageblame outside the checkout, from a wheel and from a git URL, and run the demo from each.
# The wheel is built from the working tree; the git URL installs the last commit.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
uv=$checkout/.venv/bin/uv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

demo_from() {
  local name=$1 source=$2
  echo "Installing from $name"
  "$uv" venv --quiet --python "$checkout/.venv/bin/python" "$name"
  "$uv" pip install --quiet --python "$name" "$source"
  "$name/bin/stageblame" demo --json "$name.json" --markdown "$name.md" --html "$name.html"
  "$name/bin/python" -c 'import json, sys; assert json.load(sys.stdin)["blamed"] == ["classify"]' <"$name.json"
}

"$uv" build --quiet --python "$checkout/.venv/bin/python" --out-dir dist "$checkout"
demo_from wheel dist/*.whl
demo_from git "git+file://$checkout"
echo "The demo ran from both installs."
