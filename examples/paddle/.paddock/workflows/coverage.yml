name: Coverage

on:
  pull_request:
  push:
    branches: [develop]

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  clone:
    name: Coverage clone
    uses: ./.github/workflows/_clone.yml

  image:
    name: Coverage build docker
    needs: clone
    uses: ./.github/workflows/_image.yml

  build:
    name: Coverage build
    needs: image
    runs-on:
      group: CPU
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with: {name: source}
      - run: tar -xf source.tar
      - uses: ./ci/build
        with: {flavour: coverage}

  test:
    name: Coverage test
    needs: build
    runs-on:
      group: GPU
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with: {name: source}
      - run: tar -xf source.tar
      - uses: ./ci/test
        with: {flavour: coverage}
      - name: Measure
        env: {PYTHONPATH: src}
        run: python3 ci/coverage.py > python.info
      - uses: paddock/coverage@v1
        if: ${{ !cancelled() }}
        with: {name: Python, files: python.info, min-patch: 90}
      # For C++ sources, once there are any. `lcov --capture` makes the file, and the step fails without it.
      - uses: paddock/coverage@v1
        if: ${{ !cancelled() && hashFiles('src/**/*.cc') != '' }}
        with: {name: C++, files: cpp.info, min-patch: 90}
