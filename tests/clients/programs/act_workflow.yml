name: greet
on: push
jobs:
  greet:
    runs-on: linux
    steps:
      - run: echo hello
        shell: sh
