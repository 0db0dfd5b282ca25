name: download-artifact
description: Copies the matching artifacts from $STORE, each into a folder of its name.
inputs:
  pattern: { description: As in the real action. }
  path: { description: As in the real action. }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p "$INPUTS_PATH"
        cp -r "$STORE"/artifacts/$PATTERN "$INPUTS_PATH"
      env:
        INPUTS_PATH: ${{ inputs.path }}
        PATTERN: ${{ inputs.pattern }}
