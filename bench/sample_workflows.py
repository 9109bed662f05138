"""Makes up workflows of the kinds and sizes that libraries have, some with one mistake."""

import random
import re

PLANTED = "# planted"

EVENTS = [
    """\
  pull_request:
    branches: [main, "release/**"]
    paths-ignore: ["docs/**", "**.md"]
""",
    """\
  push:
    branches: [main]
    tags: ["v[0-9]+.[0-9]+.*"]
""",
    """\
  schedule:
    - cron: "17 3 * * 1-5"
""",
    """\
  workflow_dispatch:
    inputs:
      level:
        description: How much to test
        type: choice
        options: [quick, full]
        default: quick
""",
]

HEAD = """\
name: Workflow @N@
on:
@EVENTS@
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
env:
  BUILD_TYPE: Release
  CCACHE_MAXSIZE: 2G
defaults:
  run:
    shell: bash
jobs:
"""

JOB = """\
  job-@N@:
    name: Stage @N@ on Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    if: ${{ !cancelled() && github.repository_owner == 'acme' }}
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.11", "3.12"]
        precision: [float16, float32]
        exclude:
          - python: "3.10"
            precision: float16
    outputs:
      version: ${{ steps.version.outputs.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
      - id: version
        run: echo "number=$(git describe --tags --always)" >> "$GITHUB_OUTPUT"
"""

CALL = """\
  job-@N@:
    uses: ./.github/workflows/reusable.yml
    secrets: inherit
    with:
      target: part-@N@
      verbose: ${{ github.event_name == 'schedule' }}
"""

REUSABLE = """\
on:
  workflow_call:
    inputs:
      target: {type: string, required: true}
      verbose: {type: boolean, default: false}
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: make "${{ inputs.target }}" VERBOSE=${{ inputs.verbose }}
"""

STEPS = [
    """\
      - name: Set up Python
        uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
""",
    """\
      - name: Restore the cache of part @N@
        uses: actions/cache@v4
        with:
          path: |
            ~/.ccache
            build/part-@N@
          key: ${{ runner.os }}-@N@-${{ hashFiles('**/CMakeLists.txt', 'requirements*.txt') }}
          restore-keys: ${{ runner.os }}-@N@-
""",
    """\
      - name: Build part @N@
        env:
          VERSION: ${{ steps.version.outputs.number }}
          PRECISION: ${{ matrix.precision }}
        run: |
          # The cache may hold a build with other options.
          rm -f build/part-@N@/CMakeCache.txt
          cmake -S . -B build/part-@N@ -G Ninja -DCMAKE_BUILD_TYPE="$BUILD_TYPE" \\
            -DVERSION="$VERSION" -DPRECISION="$PRECISION" -DWITH_TESTING=ON
          if ! cmake --build build/part-@N@ --parallel "$(nproc)"; then
            echo "::error::part @N@ does not build"
            exit 1
          fi
          ccache --show-stats
""",
    """\
      - name: Test part @N@
        if: ${{ success() && !contains(github.event.pull_request.labels.*.name, 'skip-@N@') }}
        working-directory: tests
        timeout-minutes: 20
        run: python -m pytest part_@N@ -k "${{ matrix.precision }}" --junitxml "report-@N@.xml"
""",
    """\
      - name: Keep the reports
        if: failure() || startsWith(github.ref, 'refs/tags/')
        uses: actions/upload-artifact@v4
        with:
          name: ${{ format('report-{0}-{1}-@N@', matrix.python, matrix.precision) }}
          path: tests/report-*.xml
          retention-days: 7
""",
    """\
      - name: Publish part @N@
        if: github.event_name == 'push' && github.ref == 'refs/heads/main'
        continue-on-error: true
        env:
          TOKEN: ${{ secrets.UPLOAD_TOKEN }}
        run: |
          for wheel in dist/*.whl; do
            tools/upload --token "$TOKEN" --channel "${{ vars.CHANNEL || 'nightly' }}" "$wheel"
          done
""",
]

_STEP = "  last:\n    runs-on: ubuntu-latest\n    steps:\n      - run: make\n"
_CALL = "  last:\n    uses: ./.github/workflows/reusable.yml\n    with:\n      target: all\n"

# Each is a last job, and both programs must name the line that is marked.
MISTAKES = [
    f"{_STEP}        working-dir: build {PLANTED}\n",
    f"{_STEP}        run: make test {PLANTED}\n",
    f"{_STEP}        if: github.ref == (1 {PLANTED}\n",
    f"{_STEP}        if: startWith(github.ref, 'v') {PLANTED}\n",
    f"{_STEP}        name: ${{{{ gihtub.sha }}}} {PLANTED}\n",
    f"{_STEP}    if: secrets.TOKEN != '' {PLANTED}\n",
    f"{_STEP}    timeout-minutes: soon {PLANTED}\n",
    f"{_STEP}    permissions: {{contents: all}} {PLANTED}\n",
    f"{_CALL}      verbos: true {PLANTED}\n",
    f"  last: {{runs-on: ubuntu-latest, needs: [biuld], steps: [run: make]}} {PLANTED}\n",
]


def _job(chance: random.Random, number: int) -> str:
    if chance.random() < 0.15:
        text = CALL
    else:
        steps = chance.choices(STEPS, k=chance.randint(2, 12))
        text = JOB + "".join(step.replace("@N@", str(chance.randrange(1000))) for step in steps)
    needs = ", ".join(f"job-{other}" for other in chance.sample(range(number), min(number, chance.randint(0, 3))))
    return text.replace("@N@", str(number)) + (f"    needs: [{needs}]\n" if needs else "")


def sample_workflow(seed: int, jobs: int) -> str:
    chance = random.Random(seed)
    events = "".join(chance.sample(EVENTS, chance.randint(1, len(EVENTS))))
    head = HEAD.replace("@N@", str(seed)).replace("@EVENTS@\n", events)
    return head + "".join(_job(chance, number) for number in range(jobs))


def sample_repository(count: int) -> dict[str, str]:
    """Most have a few jobs and some have dozens. Every fifth has a mistake."""
    chance = random.Random(0)
    files = {"reusable": REUSABLE}
    for number in range(count - 1):
        mistake = "" if number % 5 else MISTAKES[number // 5 % len(MISTAKES)]
        files[f"w{number}"] = sample_workflow(number, min(int(chance.paretovariate(1.1)), 40)) + mistake
    return {f".github/workflows/{name}.yml": text for name, text in files.items()}


def planted_in(files: dict[str, str]) -> set[tuple[str, int]]:
    return {
        (path, text.count("\n", 0, mark.start()) + 1)
        for path, text in files.items()
        for mark in re.finditer(PLANTED, text)
    }
