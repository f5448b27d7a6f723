# A workflow for a project that reapcheck tests. Copy it to .github/workflows/leaks.yml, set the
# repository variables REAPCHECK_URL (a git URL) and REAPCHECK_REF (a tag or commit), and change
# PROGRAM. No Docker engine is needed.
name: leaks
on: [push, pull_request]

permissions:
  contents: read

jobs:
  leaks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      PROGRAM: python3 app.py
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4

      - name: Install reapcheck
        env:
          URL: ${{ vars.REAPCHECK_URL }}
          REF: ${{ vars.REAPCHECK_REF }}
        run: |
          git clone "$URL" "$RUNNER_TEMP/reapcheck"
          git -C "$RUNNER_TEMP/reapcheck" checkout "$REF"
          "$RUNNER_TEMP/reapcheck/ci/quickstart"
          echo "$RUNNER_TEMP/reapcheck/build/bin" >> "$GITHUB_PATH"

      # The scenarios that `reapcheck explore --save tests/leaks` wrote, and any of your own.
      - name: Known leaks stay fixed
        run: |
          reapcheck run tests/leaks --strict --shard "$SHARD" \
            --junit reapcheck-run.xml --html reapcheck-run.html -- sh -c "exec $PROGRAM"

      - name: Look for new leaks
        if: ${{ !cancelled() }}
        run: |
          reapcheck explore --budget 10m --shard "$SHARD" \
            --junit reapcheck-explore.xml --html reapcheck-explore.html -- sh -c "exec $PROGRAM"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reapcheck-${{ matrix.shard }}
          path: |
            reapcheck-*.xml
            reapcheck-*.html
