name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test-and-package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - name: Install the system's packages, and allow the sandboxes
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap passt busybox-static podman runc xauth xvfb libgtk-3-0t64 libnss3 libasound2t64 libgbm1 libxss1 libxtst6
          sudo apt-get install -y default-jdk-headless golang-go maven python3-venv
          sudo apt-get install -y btrfs-progs exfat-fuse exfatprogs gnome-keyring libsecret-1-0 uidmap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # The real tests take Rust, gh, git and PowerShell from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - run: npm ci
      - run: npm test
      - run: npm run test:real
        if: ${{ !cancelled() }}
      - run: npm run test:install
        if: ${{ !cancelled() }}
      - run: npm run package
        if: ${{ !cancelled() }}
      # The runner has no model, so the doctor's check of one is left out of the verdict.
      - name: Install the .deb, and prove its sandboxes under Ubuntu's restriction
        if: ${{ !cancelled() && runner.os == 'Linux' }}
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=1
          sudo apt-get install -y ./release/*.deb
          muster doctor --cwd ~ --json | tee doctor.json
          jq --exit-status --slurp '.[0].checks | map(select(.name != "model")) | all(.ok)' doctor.json
      - uses: actions/upload-artifact@v4
        with:
          name: muster-${{ matrix.os }}
          path: |
            release/*.deb
            release/*.tar.gz
            release/*.dmg
            release/*.exe
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: test-results-${{ matrix.os }}
          path: test-results*/
