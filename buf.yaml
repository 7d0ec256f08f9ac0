version: v2
modules:
  - path: protos
    lint:
      use: [STANDARD, COMMENTS]
      # Every job returns google.longrunning.Operation.
      except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
  # Google's protos, laid out by scripts/protos.py.
  - path: build/include
