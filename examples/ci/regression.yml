name: Regression gate
on: pull_request
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2 # the pull request merged into its target, and that target
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install "git+$SOURCE"
        env:
          SOURCE: ${{ vars.TOURNAMENT_GIT_URL }}
      - run: git branch proposed HEAD
      - run: >-
          tournament compare proposed --base HEAD^1 --bench "python bench.py"
          --out record --baseline base
      - if: ${{ !cancelled() && hashFiles('record/verdict.json') != '' }}
        run: tournament report record --format markdown >> "$GITHUB_STEP_SUMMARY"
