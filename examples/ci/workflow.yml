name: Design review
on: pull_request
permissions:
  contents: read
jobs:
  design:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # so that a candidate can be git = "origin/main"
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install "git+$SOURCE"
        env:
          SOURCE: ${{ vars.TOURNAMENT_GIT_URL }}
      - run: tournament decide design --out record --expect proposed --baseline released
      - if: ${{ !cancelled() && hashFiles('record/verdict.json') != '' }}
        run: |
          tournament report record --format markdown >> "$GITHUB_STEP_SUMMARY"
          tournament report record --format junit --candidate proposed --out reports/junit.xml
          tournament report record --format html --out reports/report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: design-review
          path: |
            record
            reports
