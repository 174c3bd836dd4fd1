version: "2"
linters:
  enable: [errorlint, misspell, revive, unconvert, unparam]
  settings:
    errcheck:
      # These files are only read.
      exclude-functions: ["(*os.File).Close"]
    misspell:
      locale: ""
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
