name: XPU

on: workflow_call

jobs:
  bypass:
    name: Check bypass for XPU
    uses: ./.github/workflows/_bypass.yml
    with: {pipeline: xpu}

  build:
    name: Build
    needs: bypass
    runs-on:
      group: CPU
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with: {name: source}
      - run: tar -xf source.tar
      - uses: ./ci/build
        with: {flavour: xpu}

  test:
    name: Test
    needs: build
    runs-on:
      group: XPU
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with: {name: source}
      - run: tar -xf source.tar
      - uses: ./ci/test
        with: {flavour: xpu}
