name: Codestyle

on:
  pull_request:
  push:
    branches: [develop]

jobs:
  bypass:
    name: Check bypass for codestyle
    uses: ./.github/workflows/_bypass.yml
    with: {pipeline: codestyle}

  check:
    name: Check codestyle
    needs: bypass
    runs-on:
      group: CPU
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - name: No line ends in a space
        run: "! grep -rn ' $' src tests"
