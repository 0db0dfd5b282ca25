name: cache save
description: Saves a cache under $STORE.
inputs:
  path: { description: As in the real action. }
  key: { description: As in the real action. }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p "$STORE/cache"
        cp -r "$INPUTS_PATH" "$STORE/cache/$KEY"
      env:
        INPUTS_PATH: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
