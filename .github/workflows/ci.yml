name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  test-and-package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Ubuntu 24.04 keeps user namespaces from bubblewrap unless told otherwise.
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap socat ripgrep dbus gnome-keyring libsecret-1-0 xdotool xvfb
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'macOS'
        run: brew install ripgrep
      - if: runner.os != 'Windows'
        run: .ci/run
      # The other tests need confinement, pseudo-terminals and POSIX signals.
      - if: runner.os == 'Windows'
        run: |
          npm ci
          npm run lint
          npm exec -- vitest run engine/goal engine/plan engine/models engine/sandbox/screen app/renderer
      - run: npm run package
        env:
          CSC_IDENTITY_AUTO_DISCOVERY: "false"
      - if: runner.os == 'Linux'
        run: npm run package -- --linux AppImage
      - uses: actions/upload-artifact@v4
        with:
          name: holdpoint-${{ matrix.os }}
          path: |
            release/*.deb
            release/*.AppImage
            release/*.dmg
            release/*.exe
