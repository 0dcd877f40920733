on:
  pull_request:
  merge_group:
  push: { branches: [main] }
jobs:
  bench:
    runs-on: ubuntu-latest
    permissions: { contents: read, pull-requests: write }
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with: { args: --limit Ir=2%, working-directory: ., comment: true }
