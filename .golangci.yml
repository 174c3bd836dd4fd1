version: "2"
linters:
  enable: [depguard, errorlint, lll, misspell, revive, unconvert, unparam]
  settings:
    # Imports run one way, from the first of these layers to the last. Go itself keeps cmd/internal from the rest.
    # A robot's program links policy, so that leaves out the generators and CUE too.
    depguard:
      rules:
        adopt:
          files: ["${base-path}/cmd/internal/adopt/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/internal/testkit
        operate:
          files: ["${base-path}/cmd/internal/operate/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/internal/testkit
        verify:
          files: ["${base-path}/cmd/internal/verify/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/cmd/internal/adopt
            - pkg: github.com/lockstep/lockstep/internal/testkit
        inspect:
          files: ["${base-path}/cmd/internal/inspect/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/cmd/internal/adopt
            - pkg: github.com/lockstep/lockstep/cmd/internal/verify
            - pkg: github.com/lockstep/lockstep/internal/testkit
        policy:
          files: ["${base-path}/policy/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/internal/testkit
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/output
            - pkg: github.com/lockstep/lockstep/internal/language
        gen:
          files: ["${base-path}/gen/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/internal/testkit
        backend:
          files: ["${base-path}/internal/backend/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/testkit
        output:
          files: ["${base-path}/internal/output/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/testkit
        language:
          files: ["${base-path}/internal/language/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/output
            - pkg: github.com/lockstep/lockstep/internal/testkit
        model:
          files: ["${base-path}/internal/model/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/output
            - pkg: github.com/lockstep/lockstep/internal/language
            - pkg: github.com/lockstep/lockstep/internal/testkit
        runtime:
          files: ["${base-path}/internal/runtime/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/output
            - pkg: github.com/lockstep/lockstep/internal/language
            - pkg: github.com/lockstep/lockstep/internal/model
            - pkg: github.com/lockstep/lockstep/internal/testkit
        format:
          files: ["${base-path}/internal/format/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/output
            - pkg: github.com/lockstep/lockstep/internal/language
            - pkg: github.com/lockstep/lockstep/internal/model
            - pkg: github.com/lockstep/lockstep/internal/runtime
            - pkg: github.com/lockstep/lockstep/internal/testkit
        compiler:
          files: ["${base-path}/internal/compiler/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/output
            - pkg: github.com/lockstep/lockstep/internal/language
            - pkg: github.com/lockstep/lockstep/internal/model
            - pkg: github.com/lockstep/lockstep/internal/runtime
            - pkg: github.com/lockstep/lockstep/internal/format
            - pkg: github.com/lockstep/lockstep/internal/testkit
        contract:
          files: ["${base-path}/internal/contract/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/output
            - pkg: github.com/lockstep/lockstep/internal/language
            - pkg: github.com/lockstep/lockstep/internal/model
            - pkg: github.com/lockstep/lockstep/internal/runtime
            - pkg: github.com/lockstep/lockstep/internal/format
            - pkg: github.com/lockstep/lockstep/internal/compiler
            - pkg: github.com/lockstep/lockstep/internal/testkit
        base:
          files: ["${base-path}/internal/base/**", "!$test"]
          deny:
            - pkg: github.com/lockstep/lockstep/policy
            - pkg: github.com/lockstep/lockstep/gen
            - pkg: github.com/lockstep/lockstep/internal/backend
            - pkg: github.com/lockstep/lockstep/internal/output
            - pkg: github.com/lockstep/lockstep/internal/language
            - pkg: github.com/lockstep/lockstep/internal/model
            - pkg: github.com/lockstep/lockstep/internal/runtime
            - pkg: github.com/lockstep/lockstep/internal/format
            - pkg: github.com/lockstep/lockstep/internal/compiler
            - pkg: github.com/lockstep/lockstep/internal/contract
            - pkg: github.com/lockstep/lockstep/internal/testkit
    errcheck:
      # These files are only read.
      exclude-functions: ["(*os.File).Close"]
    lll:
      tab-width: 1
    misspell:
      locale: ""
  exclusions:
    rules:
      # A test's table is easier to read with one case to a line.
      - path: _test\.go
        linters: [lll]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
