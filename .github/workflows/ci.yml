name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04 # it has Rust, Node.js, Python, a JDK, Maven and Chromium
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        script: [run, stress, vulnerabilities]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # .ci/install fetches the module from this clone
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache-dependency-path: "**/go.sum"
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 # or Ubuntu refuses bubblewrap its namespaces
      - run: .ci/${{ matrix.script }}

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache-dependency-path: "**/go.sum"
      - run: go test ./verify/sandbox/... ./snapshot/... ./examples/quickstart
