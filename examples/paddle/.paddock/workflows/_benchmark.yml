name: Benchmark

on: workflow_call

jobs:
  bypass:
    name: Check bypass for Api-Benchmark
    uses: ./.github/workflows/_bypass.yml
    with: {pipeline: api-benchmark}

  measure:
    name: Measure
    needs: bypass
    runs-on:
      group: GPU
    timeout-minutes: 10
    continue-on-error: true
    steps:
      - uses: actions/download-artifact@v4
        with: {name: build-linux}
      - uses: actions/download-artifact@v4
        with: {name: source}
      - run: tar -xf source.tar
      - uses: paddock/benchmark@v1
        env: {PYTHONPATH: .}
        with: {run: python3 ci/benchmark.py, max-slowdown: 1.3}
