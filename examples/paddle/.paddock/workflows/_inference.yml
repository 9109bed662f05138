name: Inference

on: workflow_call

jobs:
  bypass:
    name: Check bypass for inference
    uses: ./.github/workflows/_bypass.yml
    with: {pipeline: inference}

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
        with: {flavour: inference}

  test:
    name: Test
    needs: build
    runs-on:
      group: GPU
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with: {name: source}
      - run: tar -xf source.tar
      - uses: ./ci/test
        with: {flavour: inference, suite: models}
