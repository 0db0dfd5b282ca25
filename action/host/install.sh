#!/usr/bin/env bash
# Install stageblame from this repository into the virtual environment $1, every dependency by hash.
set -euo pipefail
venv=$1
source=$(cd "$(dirname "$0")/../.." && pwd)

# A job may use the action several times.
[ "$(cat "$venv/source" 2>/dev/null)" = "$source" ] && exit

# The job's own Python may be older than ours needs to be.
for python in python3 python3.14 python3.13 python3.12 python3.11 ''; do
  "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done
if [ -z "$python" ]; then
  echo "stageblame needs Python 3.11 or later on PATH. Add actions/setup-python before this step." >&2
  exit 2
fi

"$python" -I -m venv --clear "$venv"
# Compiling every module takes far longer than compiling the few that one run imports.
install=("$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-deps --no-compile)
"${install[@]}" --require-hashes -r "$source/requirements/runtime.txt" -r "$source/requirements/build.txt"
"${install[@]}" --no-build-isolation "$source"
echo "$source" >"$venv/source"
