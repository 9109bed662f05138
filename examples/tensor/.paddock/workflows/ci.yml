name: CI
on: [push, pull_request]

env:
  # Debian's own Python, which python3-numpy and python3-pytest install for.
  PYTHON: /usr/bin/python3

jobs:
  build:
    runs-on: cpu
    steps:
      - uses: actions/checkout@v4
      - run: $PYTHON -m compileall -q .

  test:
    needs: build
    runs-on: cpu
    strategy:
      fail-fast: false
      matrix:
        dtype: [float16, float32, float64]
    steps:
      - uses: actions/checkout@v4
      - name: Test the operators in ${{ matrix.dtype }}
        uses: paddock/test@v1
        with:
          framework: pytest
          run: $PYTHON -m pytest tests
        env:
          DTYPE: ${{ matrix.dtype }}

  calls:
    runs-on: cpu
    steps:
      - uses: actions/checkout@v4
      - name: Try the NumPy calls that the operators make
        uses: paddock/test@v1
        with:
          framework: tensor
          run: $PYTHON
          cases: cases/*.txt
          derive: zero-size, zero-dim

  report:
    needs: [test, calls]
    runs-on: cpu
    steps:
      - run: echo "Every dtype passed."
