# Reviews each pull request, shows the findings in code scanning, and fails on one of P1 or worse.
# Copy it to .github/workflows/. Add the secret OPENAI_API_KEY, and the variable ULTRACODE_PACKAGE: the git URL of
# ultracode-for-codex, as npm takes it, with the commit that you trust.
name: Review

on: pull_request

permissions:
  contents: read
  security-events: write

concurrency:
  group: review-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: lts/*
      - name: Install
        working-directory: ${{ runner.temp }}
        env:
          PACKAGE: ${{ vars.ULTRACODE_PACKAGE }}
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          npm install -g --install-links "${PACKAGE:?}" @openai/codex
      - name: Sign in
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: printenv OPENAI_API_KEY | codex login --with-api-key
      - name: Review
        id: review
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          status=0
          ultracode-for-codex review --base "$BASE" --max-tokens 3m --format sarif > "$RUNNER_TEMP/review.sarif" || status=$?
          if [ -s "$RUNNER_TEMP/review.sarif" ]; then echo "reported=true" >> "$GITHUB_OUTPUT"; fi
          exit "$status"
      - if: ${{ !cancelled() && steps.review.outputs.reported }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/review.sarif
          category: ultracode-review
