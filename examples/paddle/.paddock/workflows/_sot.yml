name: SOT

on: workflow_call

jobs:
  bypass:
    name: Check bypass for SOT
    uses: ./.github/workflows/_bypass.yml
    with: {pipeline: sot}

  test:
    name: Test
    needs: bypass
    runs-on:
      group: CPU
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with: {name: source}
      - run: tar -xf source.tar
      - uses: ./ci/test
        with: {suite: models}
