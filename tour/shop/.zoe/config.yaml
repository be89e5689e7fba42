checks:
  - sh test.sh
rules:
  - Use only POSIX sh.
