name: cache restore
description: Restores the newest cache under $STORE whose key has the prefix.
inputs:
  path: { description: As in the real action. }
  key: { description: As in the real action. }
  restore-keys: { description: As in the real action. }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        newest=$(ls -dt "$STORE/cache/$PREFIX"* 2>/dev/null | head -1 || true)
        if [ -n "$newest" ]; then cp -r "$newest" "$INPUTS_PATH"; fi
      env:
        INPUTS_PATH: ${{ inputs.path }}
        PREFIX: ${{ inputs.restore-keys }}
