name: Tensor cases

on:
  pull_request:
  push:
    branches: [develop]

jobs:
  cases:
    name: Tensor cases
    # The variable names a Python that has PaddlePaddle and PyTorch.
    if: vars.PADDLE_PYTHON != ''
    runs-on:
      group: CPU
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: paddock/test@v1
        with:
          framework: tensor
          run: ${{ vars.PADDLE_PYTHON }}
          cases: cases/*.txt
          derive: zero-size, zero-dim
          reference: torch
          case-timeout: 60
