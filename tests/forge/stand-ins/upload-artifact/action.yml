name: upload-artifact
description: Keeps an artifact under $STORE.
inputs:
  name: { description: As in the real action. }
  path: { description: As in the real action. }
  overwrite: { description: As in the real action. }
  retention-days: { description: As in the real action. }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p "$STORE/artifacts"
        cp -r "$INPUTS_PATH" "$STORE/artifacts/$NAME"
      env:
        INPUTS_PATH: ${{ inputs.path }}
        NAME: ${{ inputs.name }}
