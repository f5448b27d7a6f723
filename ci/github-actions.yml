# A workflow for a project that reapcheck tests. No Docker engine is needed.
#
#   1. Copy it to .github/workflows/leaks.yml, and change PROGRAM.
#   2. Set the repository variables REAPCHECK_URL (a git URL) and REAPCHECK_REF (a tag or commit).
#   3. Any finding now fails the job. To fail only for new ones, commit those that you have today,
#      found with the same OPTIONS:
#        reapcheck explore --depth 1 --write-baseline reapcheck-baseline.json -- python3 app.py
name: leaks
on: [push, pull_request]

permissions:
  contents: read
  security-events: write # to show findings on the pull request

jobs:
  leaks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      PROGRAM: python3 app.py # both are split at spaces, and quotes mean nothing in them
      OPTIONS: --depth 1
    steps:
      - uses: actions/checkout@v4

      # With a wheel from ci/package, `pip install reapcheck-*.whl` does in place of this step.
      - name: Install reapcheck
        env:
          URL: ${{ vars.REAPCHECK_URL }}
          REF: ${{ vars.REAPCHECK_REF }}
        run: |
          git clone "$URL" "$RUNNER_TEMP/reapcheck"
          git -C "$RUNNER_TEMP/reapcheck" checkout "$REF"
          "$RUNNER_TEMP/reapcheck/ci/quickstart"
          echo "$RUNNER_TEMP/reapcheck/build/bin" >> "$GITHUB_PATH"

      # Install what PROGRAM needs here, with actions/setup-python and pip, say.

      - name: No new or worse leaks
        id: gate
        run: |
          read -ra program <<< "$PROGRAM"
          read -ra options <<< "$OPTIONS"
          if [ -e reapcheck-baseline.json ]; then
            options+=(--baseline reapcheck-baseline.json)
          else
            echo "There is no reapcheck-baseline.json, so any finding fails this step."
          fi
          status=0
          reapcheck explore "${options[@]}" --sarif reapcheck.sarif --junit reapcheck-explore.xml \
            --html reapcheck-explore.html -- "${program[@]}" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          exit "$status"

      # Only a whole search is uploaded, since GitHub closes each alert that a file lacks. The upload
      # needs code scanning, which not every repository has; the step above decides either way.
      - name: Show the findings on the pull request
        if: ${{ !cancelled() && (steps.gate.outputs.status == '0' || steps.gate.outputs.status == '1') }}
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: reapcheck.sarif
          category: reapcheck

      # Scenarios of fixed leaks, if you have any. `reapcheck explore --save found` writes one for each
      # finding: move it to tests/leaks with the fix.
      - name: Fixed leaks stay fixed
        if: ${{ !cancelled() }}
        run: |
          read -ra program <<< "$PROGRAM"
          if [ -d tests/leaks ] && [ -n "$(find tests/leaks -name '*.json')" ]; then
            reapcheck run tests/leaks --strict \
              --junit reapcheck-run.xml --html reapcheck-run.html -- "${program[@]}"
          fi

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reapcheck
          path: |
            reapcheck-*.xml
            reapcheck-*.html
