version: "2"

run:
  build-tags: [real, soak, bench]
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - rowserrcheck
    - unconvert
    - unparam
    - wastedassign
  settings:
    gocritic:
      enabled-tags: [diagnostic]
      disabled-tags: [style]
      # These two flag sound code: "a/b" in a Join, and assigning to an err that exists.
      disabled-checks: [filepathJoin, sloppyReassign]
  exclusions:
    generated: strict
    # Close, Flush, os.Remove and printing: errors that nobody can act on.
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
