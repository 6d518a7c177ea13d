$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's config. config/README.md explains each key.
type: object
additionalProperties: false
properties:
  datasets: &names
    type: array
    minItems: 1
    items: { type: string }
  methods: *names
  source: { type: string, enum: [generated, pmlb] }
  pmlb_cache: { type: string, minLength: 1 }
  pmlb_url: { type: string, pattern: "^(https?|file)://" }
  rows: { type: integer, minimum: 8, maximum: 2000000 }
  noise: &noise
    type: array
    minItems: 1
    uniqueItems: true
    items: { type: number, minimum: 0, maximum: 10 }
  trials: { type: integer, minimum: 1, maximum: 100 }
  irrelevant_inputs: { type: integer, minimum: 0, maximum: 100 }
  seed: { type: integer, minimum: 0 }
  check_seconds: { type: number, exclusiveMinimum: 0 }
  samples: { type: [string, array, "null"], items: { type: object } }
  reference_data: { type: string }
  srbench_results: { type: [string, "null"] }
  gpu: { enum: [auto, all, none, null] }
  job_minutes: { type: [number, "null"], exclusiveMinimum: 0 }
  cluster:
    type: object
    additionalProperties: false
    properties:
      partition: &site { type: [string, integer, "null"], pattern: "^[\\w.,@-]+$" }
      gpu_partition: *site
      account: *site
  experiments:
    type: object
    additionalProperties: false
    properties:
      irrelevant_inputs: &experiment
        type: object
        additionalProperties: false
        required: [values, methods]
        properties:
          values: { type: array, minItems: 1, uniqueItems: true, items: { type: integer, minimum: 0 } }
          methods: { type: array, items: { type: string } }
      train_rows: *experiment
      epochs: *experiment
      n_instances: *experiment
  dynamics:
    type: object
    additionalProperties: false
    properties:
      methods: { type: array, minItems: 1, uniqueItems: true, items: { enum: [lawsmith, pysindy, pysindy_weak] } }
      noise: *noise
  pursuit:
    type: object
    additionalProperties: false
    properties:
      tables: { type: array, items: { type: string } }
      files:
        type: object
        propertyNames: { pattern: "^\\w+$" }
        additionalProperties:
          type: object
          additionalProperties: false
          required: [path, target]
          properties:
            path: { type: string }
            target: { type: string }
            ignore: { type: array, items: { type: string } }
      black_boxes: *names
      splits: { type: integer, minimum: 1, maximum: 100 }
      parameters: { type: object }
      lime: { type: boolean }
      linear_functions: { type: integer, minimum: 1, maximum: 10000 }
  method_settings:
    type: object
    propertyNames: { pattern: "^[A-Za-z0-9_-]+$" }
    additionalProperties:
      type: object
      additionalProperties: false
      required: [estimator]
      properties:
        estimator: { type: string }
        first: { type: string }
        secondary: { type: string }
        black_box: { type: string }
        parameters: { type: object }
        noise: *noise
