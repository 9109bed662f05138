name: Check bypass

on:
  workflow_call:
    inputs:
      pipeline:
        type: string
        required: true

jobs:
  check:
    name: Check bypass
    runs-on:
      group: CPU
    timeout-minutes: 10
    steps:
      - run: echo "Nobody has waived ${{ inputs.pipeline }}."
