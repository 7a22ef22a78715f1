version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - lll
    - makezero
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - wastedassign
  settings:
    errorlint:
      # %v is how a caller chooses not to expose a cause.
      errorf: false
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005: messages that MQ users know are whole sentences. QF are matters of taste.
      checks: [all, -ST1005, -QF*]
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The table of the MQI keeps C's names.
      - linters: [staticcheck]
        path: ^internal/cmqc/
        text: ST1003
      # A test's raw string holds a script, a query or an expected answer, which a line break would change.
      - linters: [lll]
        path: ^tests/|_test\.go$|chart\.go$
        source: '`|^DEFINE '

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
