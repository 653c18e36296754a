# Copy to .github/workflows/ in a repository that holds opsweep's wheel and your waivers.toml.
name: Nightly conformance

on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install opsweep-*.whl
      # Status 1 means that a case failed, which the merged run judges against its baseline.
      - run: >-
          opsweep run --target x5 --level nightly --shard ${{ matrix.shard }}/4
          --label "commit=$GITHUB_SHA" --out shard || test $? = 1
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  report:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install opsweep-*.whl
      - uses: actions/download-artifact@v5
        with:
          path: shards
      # The cache is saved only by a job that succeeds, so the baseline is the last good night.
      - uses: actions/cache@v4
        with:
          path: baseline
          key: baseline-${{ github.run_id }}
          restore-keys: baseline-
      - name: Merge, and judge against the baseline
        run: |
          options=(--waivers waivers.toml)
          if [ -d baseline ]; then options+=(--baseline baseline); fi
          opsweep merge shards/* --out run "${options[@]}"
          rm -rf baseline
          cp -r run baseline
      - if: always()
        run: cat run/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: run
          path: run
