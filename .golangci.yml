version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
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
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005: messages that MQ users know are whole sentences. QF are matters of taste.
      checks: [all, -ST1005, -QF*]
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
