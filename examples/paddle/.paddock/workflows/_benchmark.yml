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
      - run: python3 -m timeit -n 100 -s 'import kernels' 'kernels.softmax([1.0] * 100)' | tee "$GITHUB_STEP_SUMMARY"
