version: v2
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: src
    opt:
      - outputServices=grpc-js
      - outputJsonMethods=false
      - outputPartialMethods=false
      - removeEnumPrefix=true
      - unrecognizedEnum=false
      - useOptionals=messages
      - esModuleInterop=true
